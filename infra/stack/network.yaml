AWSTemplateFormatVersion: "2010-09-09"
Description: Benchside's security groups and, unless one is given, its VPC.

Parameters:
  Name: {Type: String}
  VpcId: {Type: String}
  SubnetIds: {Type: String}

Conditions:
  Creates: !Equals [!Ref VpcId, ""]

Resources:
  Vpc:
    Type: AWS::EC2::VPC
    Condition: Creates
    Properties:
      CidrBlock: 10.42.0.0/16
      EnableDnsHostnames: true
      Tags: [{Key: Name, Value: !Ref Name}]

  Internet:
    Type: AWS::EC2::InternetGateway
    Condition: Creates

  InternetAttachment:
    Type: AWS::EC2::VPCGatewayAttachment
    Condition: Creates
    Properties: {VpcId: !Ref Vpc, InternetGatewayId: !Ref Internet}

  # Only the NAT gateway is here.
  PublicSubnet:
    Type: AWS::EC2::Subnet
    Condition: Creates
    Properties: {VpcId: !Ref Vpc, CidrBlock: 10.42.0.0/24, AvailabilityZone: !Select [0, !GetAZs ""]}

  PublicRoutes:
    Type: AWS::EC2::RouteTable
    Condition: Creates
    Properties: {VpcId: !Ref Vpc}

  PublicRoute:
    Type: AWS::EC2::Route
    Condition: Creates
    DependsOn: InternetAttachment
    Properties: {RouteTableId: !Ref PublicRoutes, DestinationCidrBlock: 0.0.0.0/0, GatewayId: !Ref Internet}

  PublicRouting:
    Type: AWS::EC2::SubnetRouteTableAssociation
    Condition: Creates
    Properties: {SubnetId: !Ref PublicSubnet, RouteTableId: !Ref PublicRoutes}

  NatAddress:
    Type: AWS::EC2::EIP
    Condition: Creates
    DependsOn: InternetAttachment
    Properties: {Domain: vpc}

  # Posting to a socket needs it, as do the model, the issuer and Aura. There is one, since each costs when idle.
  Nat:
    Type: AWS::EC2::NatGateway
    Condition: Creates
    Properties: {SubnetId: !Ref PublicSubnet, AllocationId: !GetAtt NatAddress.AllocationId}

  FirstSubnet:
    Type: AWS::EC2::Subnet
    Condition: Creates
    Properties: {VpcId: !Ref Vpc, CidrBlock: 10.42.16.0/20, AvailabilityZone: !Select [0, !GetAZs ""]}

  SecondSubnet:
    Type: AWS::EC2::Subnet
    Condition: Creates
    Properties: {VpcId: !Ref Vpc, CidrBlock: 10.42.32.0/20, AvailabilityZone: !Select [1, !GetAZs ""]}

  PrivateRoutes:
    Type: AWS::EC2::RouteTable
    Condition: Creates
    Properties: {VpcId: !Ref Vpc}

  PrivateRoute:
    Type: AWS::EC2::Route
    Condition: Creates
    Properties: {RouteTableId: !Ref PrivateRoutes, DestinationCidrBlock: 0.0.0.0/0, NatGatewayId: !Ref Nat}

  FirstRouting:
    Type: AWS::EC2::SubnetRouteTableAssociation
    Condition: Creates
    Properties: {SubnetId: !Ref FirstSubnet, RouteTableId: !Ref PrivateRoutes}

  SecondRouting:
    Type: AWS::EC2::SubnetRouteTableAssociation
    Condition: Creates
    Properties: {SubnetId: !Ref SecondSubnet, RouteTableId: !Ref PrivateRoutes}

  # Free, and it keeps files and the image's layers off the NAT gateway's bill.
  S3Endpoint:
    Type: AWS::EC2::VPCEndpoint
    Condition: Creates
    Properties:
      VpcId: !Ref Vpc
      ServiceName: !Sub com.amazonaws.${AWS::Region}.s3
      RouteTableIds: [!Ref PrivateRoutes]

  FunctionGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: Benchside functions, imports and slow queries
      VpcId: !If [Creates, !Ref Vpc, !Ref VpcId]

  JobGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: Benchside pipelines
      VpcId: !If [Creates, !Ref Vpc, !Ref VpcId]

Outputs:
  VpcId: {Value: !If [Creates, !Ref Vpc, !Ref VpcId]}
  SubnetIds: {Value: !If [Creates, !Join [",", [!Ref FirstSubnet, !Ref SecondSubnet]], !Ref SubnetIds]}
  FunctionGroup: {Value: !Ref FunctionGroup}
  JobGroup: {Value: !Ref JobGroup}
