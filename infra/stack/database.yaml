AWSTemplateFormatVersion: "2010-09-09"
Description: Benchside's Postgres. There is no RDS Proxy, because each atlas is read through a login of its own.

Parameters:
  VpcId: {Type: String}
  SubnetIds: {Type: CommaDelimitedList}
  FunctionGroup: {Type: String}
  Connections: {Type: String}

Mappings:
  # Aurora allows about 210 connections for each ACU of the maximum, but only 2,000 if the minimum is under 1.
  Capacity:
    "400": {Least: 0.5, Most: 4}
    "800": {Least: 0.5, Most: 4}
    "1600": {Least: 0.5, Most: 8}
    "3300": {Least: 1, Most: 16}

Resources:
  Group:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: Benchside database, open to its functions alone
      VpcId: !Ref VpcId
      SecurityGroupIngress:
        - {IpProtocol: tcp, FromPort: 5432, ToPort: 5432, SourceSecurityGroupId: !Ref FunctionGroup}

  Subnets:
    Type: AWS::RDS::DBSubnetGroup
    Properties:
      DBSubnetGroupDescription: Benchside database
      SubnetIds: !Ref SubnetIds

  Settings:
    Type: AWS::RDS::DBClusterParameterGroup
    Properties:
      Description: Benchside database
      Family: aurora-postgresql17
      Parameters: {rds.force_ssl: "1"}

  # Not one that RDS manages: it would be rotated weekly, and a function reads it only when it starts.
  Login:
    Type: AWS::SecretsManager::Secret
    DeletionPolicy: RetainExceptOnCreate  # It opens the last snapshot.
    UpdateReplacePolicy: Retain
    Properties:
      GenerateSecretString:
        SecretStringTemplate: '{"username": "benchside", "dbname": "benchside"}'
        GenerateStringKey: password
        PasswordLength: 40
        ExcludePunctuation: true

  # Adds the host and port to that secret.
  Address:
    Type: AWS::SecretsManager::SecretTargetAttachment
    DependsOn: Instance
    Properties:
      SecretId: !Ref Login
      TargetId: !Ref Cluster
      TargetType: AWS::RDS::DBCluster

  Cluster:
    Type: AWS::RDS::DBCluster
    DeletionPolicy: Snapshot
    UpdateReplacePolicy: Snapshot
    Properties:
      Engine: aurora-postgresql
      EngineVersion: "17.9"  # Aurora's 17 has pgvector 0.8 and pg_trgm.
      DBClusterParameterGroupName: !Ref Settings
      DatabaseName: benchside
      Port: 5432
      MasterUsername: benchside
      MasterUserPassword: !Sub "{{resolve:secretsmanager:${Login}:SecretString:password}}"
      ServerlessV2ScalingConfiguration:
        MinCapacity: !FindInMap [Capacity, !Ref Connections, Least]
        MaxCapacity: !FindInMap [Capacity, !Ref Connections, Most]
      StorageEncrypted: true
      BackupRetentionPeriod: 7
      DBSubnetGroupName: !Ref Subnets
      VpcSecurityGroupIds: [!Ref Group]

  Instance:
    Type: AWS::RDS::DBInstance
    DeletionPolicy: Delete  # The data is the cluster's.
    UpdateReplacePolicy: Delete
    Properties:
      DBClusterIdentifier: !Ref Cluster
      DBInstanceClass: db.serverless
      Engine: aurora-postgresql
      PubliclyAccessible: false

Outputs:
  Secret: {Value: !Ref Address}
  Cluster: {Value: !Ref Cluster}
