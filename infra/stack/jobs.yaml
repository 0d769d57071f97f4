AWSTemplateFormatVersion: "2010-09-09"
Description: Benchside's jobs on Batch. The functions know the queues and definitions by name.

Parameters:
  Name: {Type: String}
  Image: {Type: String}
  SubnetIds: {Type: CommaDelimitedList}
  FunctionGroup: {Type: String}
  JobGroup: {Type: String}
  Bucket: {Type: String}
  Bus: {Type: String}
  LogDays: {Type: Number}
  ServiceCpus: {Type: Number}
  DatabaseSecret: {Type: String}
  AgentsSecret: {Type: String}
  Neo4jUri: {Type: String}
  Neo4jDatabase: {Type: String}
  Neo4jUser: {Type: String}
  Neo4jPasswordSecret: {Type: String}
  Neo4jLoaderUser: {Type: String}
  Neo4jLoaderPasswordSecret: {Type: String}

Conditions:
  HasAgentsSecret: !Not [!Equals [!Ref AgentsSecret, ""]]
  HasNeo4jPassword: !Not [!Equals [!Ref Neo4jPasswordSecret, ""]]
  HasLoaderPassword: !Not [!Equals [!Ref Neo4jLoaderPasswordSecret, ""]]

Resources:
  JobLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /benchside/${Name}/jobs
      RetentionInDays: !Ref LogDays

  JobStarterRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: ecs-tasks.amazonaws.com}, Action: "sts:AssumeRole"}]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ecr:GetAuthorizationToken  # It cannot be limited to a resource.
                Resource: "*"
              - Effect: Allow
                Action: [ecr:BatchCheckLayerAvailability, ecr:BatchGetImage, ecr:GetDownloadUrlForLayer]
                Resource: !Sub
                  - arn:${AWS::Partition}:ecr:${AWS::Region}:${AWS::AccountId}:repository/${Repository}
                  - Repository: !Select [1, !Split [.amazonaws.com/, !Select [0, !Split ["@", !Ref Image]]]]
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt JobLogs.Arn

  MayReport:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: events:PutEvents
            Resource: !Sub arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:event-bus/${Bus}
          - Effect: Allow
            Action: s3:ListBucket
            Resource: !Sub arn:${AWS::Partition}:s3:::${Bucket}
          - Effect: Allow
            Action: [s3:GetObject, s3:PutObject, s3:AbortMultipartUpload]
            Resource:
              - !Sub arn:${AWS::Partition}:s3:::${Bucket}/jobs/*
              - !Sub arn:${AWS::Partition}:s3:::${Bucket}/launches/*

  # Pipelines. They can reach neither the database nor any secret.

  JobMachines:
    Type: AWS::Batch::ComputeEnvironment
    Properties:
      Type: MANAGED
      ComputeResources:
        Type: FARGATE
        MaxvCpus: 32
        Subnets: !Ref SubnetIds
        SecurityGroupIds: [!Ref JobGroup]

  JobQueue:
    Type: AWS::Batch::JobQueue
    Properties:
      JobQueueName: !Sub ${Name}-pipelines
      Priority: 1
      ComputeEnvironmentOrder: [{Order: 1, ComputeEnvironment: !Ref JobMachines}]

  JobDefinition:
    Type: AWS::Batch::JobDefinition
    Properties:
      JobDefinitionName: !Sub ${Name}-pipelines
      Type: container
      PlatformCapabilities: [FARGATE]
      Timeout: {AttemptDurationSeconds: 86400}
      # Only a container that never started is tried again.
      RetryStrategy:
        Attempts: 3
        EvaluateOnExit:
          - {OnStatusReason: ResourceInitializationError*, Action: RETRY}
          - {OnStatusReason: CannotPullContainerError*, Action: RETRY}
          - {OnReason: "*", Action: EXIT}
      ContainerProperties:
        Image: !Ref Image
        Command: [python, -m, benchside_functions.aws.runner, "Ref::job", "Ref::digest"]
        JobRoleArn: !GetAtt JobRole.Arn
        ExecutionRoleArn: !GetAtt JobStarterRole.Arn
        LinuxParameters: {InitProcessEnabled: true}  # As process 1, Python would ignore a cancel's SIGTERM.
        LogConfiguration: {LogDriver: awslogs, Options: {awslogs-group: !Ref JobLogs}}
        EphemeralStorage: {SizeInGiB: 100}
        ResourceRequirements:  # Unless the manifest gives its own.
          - {Type: VCPU, Value: "4"}
          - {Type: MEMORY, Value: "16384"}
        Environment:
          - {Name: AWS_DEFAULT_REGION, Value: !Ref AWS::Region}
          - {Name: BENCHSIDE_AWS_BUCKET, Value: !Ref Bucket}
          - {Name: BENCHSIDE_AWS_BUS, Value: !Ref Bus}

  JobRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: ecs-tasks.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref MayReport]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: s3:GetObject
                Resource:
                  - !Sub arn:${AWS::Partition}:s3:::${Bucket}/datasets/*
                  - !Sub arn:${AWS::Partition}:s3:::${Bucket}/threads/*/inputs/*
                  - !Sub arn:${AWS::Partition}:s3:::${Bucket}/workflows/*

  # Imports and slow queries. They run only the deployment's own code, in the functions' security group.

  ServiceJobMachines:
    Type: AWS::Batch::ComputeEnvironment
    Properties:
      Type: MANAGED
      ComputeResources:
        Type: FARGATE
        MaxvCpus: !Ref ServiceCpus
        Subnets: !Ref SubnetIds
        SecurityGroupIds: [!Ref FunctionGroup]

  ServiceJobQueue:
    Type: AWS::Batch::JobQueue
    Properties:
      JobQueueName: !Sub ${Name}-services
      Priority: 1
      ComputeEnvironmentOrder: [{Order: 1, ComputeEnvironment: !Ref ServiceJobMachines}]

  ServiceJobDefinition:
    Type: AWS::Batch::JobDefinition
    Properties:
      JobDefinitionName: !Sub ${Name}-services
      Type: container
      PlatformCapabilities: [FARGATE]
      Timeout: {AttemptDurationSeconds: 86400}
      RetryStrategy:
        Attempts: 3
        EvaluateOnExit:
          - {OnStatusReason: ResourceInitializationError*, Action: RETRY}
          - {OnStatusReason: CannotPullContainerError*, Action: RETRY}
          - {OnReason: "*", Action: EXIT}
      ContainerProperties:
        Image: !Ref Image
        Command: [python, -m, benchside_functions.aws.runner, "Ref::job", "Ref::digest"]
        JobRoleArn: !GetAtt ServiceJobRole.Arn
        ExecutionRoleArn: !GetAtt JobStarterRole.Arn
        LinuxParameters: {InitProcessEnabled: true}
        LogConfiguration: {LogDriver: awslogs, Options: {awslogs-group: !Ref JobLogs}}
        ResourceRequirements:
          - {Type: VCPU, Value: "2"}
          - {Type: MEMORY, Value: "8192"}
        Environment:
          - {Name: AWS_DEFAULT_REGION, Value: !Ref AWS::Region}
          - {Name: BENCHSIDE_AWS_BUCKET, Value: !Ref Bucket}
          - {Name: BENCHSIDE_AWS_BUS, Value: !Ref Bus}
          - {Name: BENCHSIDE_AWS_DATABASE_SECRET, Value: !Ref DatabaseSecret}
          - {Name: BENCHSIDE_DATABASE_POOL, Value: "4"}
          - {Name: BENCHSIDE_AWS_NEO4J_PASSWORD_SECRET, Value: !Ref Neo4jPasswordSecret}
          - {Name: BENCHSIDE_AWS_AGENTS_SECRET, Value: !Ref AgentsSecret}  # For connected graphs' passwords, and tasks.
          - {Name: BENCHSIDE_NEO4J_URI, Value: !Ref Neo4jUri}
          - {Name: BENCHSIDE_NEO4J_USER, Value: !Ref Neo4jUser}
          - {Name: BENCHSIDE_NEO4J_DATABASE, Value: !Ref Neo4jDatabase}

  MayServe:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: s3:GetObject
            Resource:
              - !Sub arn:${AWS::Partition}:s3:::${Bucket}/threads/*
              - !Sub arn:${AWS::Partition}:s3:::${Bucket}/uploads/*
          - Effect: Allow
            Action: secretsmanager:GetSecretValue
            Resource: !Ref DatabaseSecret
          - !If
            - HasNeo4jPassword
            - {Effect: Allow, Action: "secretsmanager:GetSecretValue", Resource: !Ref Neo4jPasswordSecret}
            - !Ref AWS::NoValue
          - !If
            - HasAgentsSecret
            - {Effect: Allow, Action: "secretsmanager:GetSecretValue", Resource: !Ref AgentsSecret}
            - !Ref AWS::NoValue

  ServiceJobRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: ecs-tasks.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref MayReport, !Ref MayServe]

  # The same, with the credentials that write to the graph.

  LoaderJobDefinition:
    Type: AWS::Batch::JobDefinition
    Properties:
      JobDefinitionName: !Sub ${Name}-loader
      Type: container
      PlatformCapabilities: [FARGATE]
      Timeout: {AttemptDurationSeconds: 86400}
      RetryStrategy:
        Attempts: 3
        EvaluateOnExit:
          - {OnStatusReason: ResourceInitializationError*, Action: RETRY}
          - {OnStatusReason: CannotPullContainerError*, Action: RETRY}
          - {OnReason: "*", Action: EXIT}
      ContainerProperties:
        Image: !Ref Image
        Command: [python, -m, benchside_functions.aws.runner, "Ref::job", "Ref::digest"]
        JobRoleArn: !GetAtt LoaderJobRole.Arn
        ExecutionRoleArn: !GetAtt JobStarterRole.Arn
        LinuxParameters: {InitProcessEnabled: true}
        LogConfiguration: {LogDriver: awslogs, Options: {awslogs-group: !Ref JobLogs}}
        ResourceRequirements:
          - {Type: VCPU, Value: "2"}
          - {Type: MEMORY, Value: "8192"}
        Environment:
          - {Name: AWS_DEFAULT_REGION, Value: !Ref AWS::Region}
          - {Name: BENCHSIDE_AWS_BUCKET, Value: !Ref Bucket}
          - {Name: BENCHSIDE_AWS_BUS, Value: !Ref Bus}
          - {Name: BENCHSIDE_AWS_DATABASE_SECRET, Value: !Ref DatabaseSecret}
          - {Name: BENCHSIDE_DATABASE_POOL, Value: "4"}
          - {Name: BENCHSIDE_AWS_NEO4J_PASSWORD_SECRET, Value: !Ref Neo4jPasswordSecret}
          - {Name: BENCHSIDE_AWS_AGENTS_SECRET, Value: !Ref AgentsSecret}
          - {Name: BENCHSIDE_NEO4J_URI, Value: !Ref Neo4jUri}
          - {Name: BENCHSIDE_NEO4J_USER, Value: !Ref Neo4jUser}
          - {Name: BENCHSIDE_NEO4J_DATABASE, Value: !Ref Neo4jDatabase}
          - {Name: BENCHSIDE_NEO4J_LOADER_USER, Value: !Ref Neo4jLoaderUser}
          - {Name: BENCHSIDE_AWS_NEO4J_LOADER_PASSWORD_SECRET, Value: !Ref Neo4jLoaderPasswordSecret}

  LoaderJobRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: ecs-tasks.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref MayReport, !Ref MayServe, !If [HasLoaderPassword, !Ref MayLoad, !Ref AWS::NoValue]]

  MayLoad:
    Type: AWS::IAM::ManagedPolicy
    Condition: HasLoaderPassword
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: secretsmanager:GetSecretValue
            Resource: !Ref Neo4jLoaderPasswordSecret
