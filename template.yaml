AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Benchside, one chat for knowledge graphs, curated tables and pipelines.

Parameters:
  VpcId:
    Type: AWS::EC2::VPC::Id
  SubnetIds:
    Type: List<AWS::EC2::Subnet::Id>
    Description: Private subnets in two zones or more, each with a route to a NAT gateway.
  ComputeImage:
    Type: String
    Description: The URI, with a tag or digest, of infra/compute.Dockerfile's image in this region's ECR.
    MinLength: 1
  OidcIssuer:
    Type: String
    Description: The OpenID Connect issuer whose tokens are accepted.
    AllowedPattern: https://.+
  OidcAudience:
    Type: String
    Description: The audience that its tokens must name.
    MinLength: 1
  PageOrigin:
    Type: String
    Description: The origin that serves the web page, with no path.
    AllowedPattern: https?://[^/]+
  DatabaseSecret:
    Type: String
    Default: ""
    Description: The ARN of a secret that describes an existing Postgres. Empty creates an Aurora Serverless cluster.
    AllowedPattern: (arn:.+:secret:.+)?
  Neo4jUri:
    Type: String
    Default: ""
    Description: An existing Neo4j, as a Bolt URI with no password in it.
    AllowedPattern: "[^@]*"
  Neo4jUser:
    Type: String
    Default: neo4j
  Neo4jDatabase:
    Type: String
    Default: neo4j
  Neo4jPasswordSecret:
    Type: String
    Default: ""
    Description: The ARN of a secret whose text is that user's password.
    AllowedPattern: (arn:.+:secret:.+)?
  Model:
    Type: String
    Default: ""
    Description: The model's name. Required with a base URL other than OpenAI's.
  ModelBaseUrl:
    Type: String
    Default: ""
    Description: An OpenAI-compatible endpoint. Empty means OpenAI's if there is a key, and otherwise no model.
  ModelKeySecret:
    Type: String
    Default: ""
    Description: The ARN of a secret whose text is the model's API key.
    AllowedPattern: (arn:.+:secret:.+)?
  AgentsSecret:
    Type: String
    Default: ""
    Description: The ARN of a secret that is a JSON object of variables, such as BENCHSIDE_SECRET_<AGENT>_<NAME>.
    AllowedPattern: (arn:.+:secret:.+)?
  Engine:
    Type: String
    Default: snakemake
    AllowedValues: [snakemake, wes]
    Description: Runs pipelines whose manifest names no engine. `snakemake` is Batch.
  WesUrl:
    Type: String
    Default: ""
    Description: A GA4GH WES server's address, up to /runs.
  WesTokenSecret:
    Type: String
    Default: ""
    Description: The ARN of a secret whose text is that server's bearer token.
    AllowedPattern: (arn:.+:secret:.+)?
  WebhookSecret:
    Type: String
    Default: ""
    Description: The ARN of a secret that is a JSON object with the `url` and the `secret` of the webhook for ended runs.
    AllowedPattern: (arn:.+:secret:.+)?
  MostRuns:
    Type: Number
    Default: 8
    MinValue: 1
    Description: How many pipeline runs go at once.
  MostWorkers:
    Type: Number
    Default: 20
    MinValue: 2
    MaxValue: 1000
    Description: How many threads are answered at once.

Conditions:
  CreatesDatabase: !Equals [!Ref DatabaseSecret, ""]
  HasNeo4jPassword: !Not [!Equals [!Ref Neo4jPasswordSecret, ""]]
  HasModelKey: !Not [!Equals [!Ref ModelKeySecret, ""]]
  HasAgentsSecret: !Not [!Equals [!Ref AgentsSecret, ""]]
  HasWesToken: !Not [!Equals [!Ref WesTokenSecret, ""]]
  HasWebhook: !Not [!Equals [!Ref WebhookSecret, ""]]
  HasModel: !Or [!Condition HasModelKey, !Not [!Equals [!Ref ModelBaseUrl, ""]]]

Globals:
  Function:
    Architectures: [x86_64]
    MemorySize: 512
    Timeout: 29
    VpcConfig:
      SecurityGroupIds: [!Ref FunctionGroup]
      SubnetIds: !Ref SubnetIds
    Environment:
      Variables:
        BENCHSIDE_AWS_BUCKET: !Ref Bucket
        BENCHSIDE_AWS_QUEUE_URL: !Ref Queue
        BENCHSIDE_AWS_SOCKET_ENDPOINT: !Sub https://${SocketApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/live
        BENCHSIDE_AWS_JOB_QUEUE: !Ref JobQueue
        BENCHSIDE_AWS_JOB_DEFINITION: !Ref JobDefinition
        BENCHSIDE_AWS_SERVICE_JOB_QUEUE: !Ref ServiceJobQueue
        BENCHSIDE_AWS_SERVICE_JOB_DEFINITION: !Ref ServiceJobDefinition
        BENCHSIDE_AWS_OMICS_ROLE: !GetAtt OmicsRole.Arn
        BENCHSIDE_ENGINE: !Ref Engine
        BENCHSIDE_WES_URL: !Ref WesUrl
        BENCHSIDE_MOST_RUNS: !Ref MostRuns
        BENCHSIDE_AWS_COMPUTE_FUNCTION: !Sub ${AWS::StackName}-compute
        BENCHSIDE_AWS_DATABASE_SECRET: !If [CreatesDatabase, !Ref DatabaseAddress, !Ref DatabaseSecret]
        BENCHSIDE_OIDC_ISSUER: !Ref OidcIssuer
        BENCHSIDE_OIDC_AUDIENCE: !Ref OidcAudience
        BENCHSIDE_DATABASE_POOL: "10"

Resources:
  # Functions. The bundles are ready to zip, and SAM's own build would drop their bytecode.

  Authorizer:
    Type: AWS::Serverless::Function
    Metadata: {SkipBuild: true}
    Properties:
      Runtime: python3.13
      CodeUri: build/lambda/ingress
      Handler: benchside_functions.authorizer.handler

  Connect:
    Type: AWS::Serverless::Function
    Metadata: {SkipBuild: true}
    Properties:
      Runtime: python3.13
      CodeUri: build/lambda/ingress
      Handler: benchside_functions.connect.handler
      Policies: [!Ref MayUseDatabase]

  Disconnect:
    Type: AWS::Serverless::Function
    Metadata: {SkipBuild: true}
    Properties:
      Runtime: python3.13
      CodeUri: build/lambda/ingress
      Handler: benchside_functions.disconnect.handler
      Policies: [!Ref MayUseDatabase]

  Message:
    Type: AWS::Serverless::Function
    Metadata: {SkipBuild: true}
    Properties:
      Runtime: python3.13
      CodeUri: build/lambda/ingress
      Handler: benchside_functions.message.handler
      Environment:
        Variables:
          BENCHSIDE_AWS_WES_TOKEN_SECRET: !Ref WesTokenSecret
      Policies:
        - !Ref MayUseDatabase
        - !Ref MayNotify
        - !Ref MayFollowJobs
        - !Ref MayStopJobs
        - Statement:
            - Effect: Allow
              Action: execute-api:ManageConnections
              Resource: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${SocketApi}/live/DELETE/@connections/*

  Api:
    Type: AWS::Serverless::Function
    Metadata: {SkipBuild: true}
    Properties:
      Runtime: python3.13
      CodeUri: build/lambda/ingress
      Handler: benchside_functions.api.handler
      MemorySize: 1024
      EphemeralStorage: {Size: 4096}  # Exports are drafted on disk.
      Environment:
        Variables:
          # Never called. It lets /api/me say that there is a model without this function reading the key.
          OPENAI_BASE_URL: !If [HasModel, https://model.invalid, ""]
          BENCHSIDE_AWS_WES_TOKEN_SECRET: !Ref WesTokenSecret
      Policies:
        - !Ref MayUseDatabase
        - !Ref MayNotify  # A job's callback updates its card and wakes its thread.
        - !Ref MayUseFiles
        - !Ref MayStartJobs  # Imports.
        - !Ref MayFollowJobs
        - !Ref MayStopJobs
        - !Ref MayForgetJobs
        - Statement:
            - Effect: Allow
              Action: s3:PutObject
              Resource: !Sub ${Bucket.Arn}/uploads/*
            - Effect: Allow
              Action: s3:DeleteObject
              Resource: [!Sub "${Bucket.Arn}/threads/*", !Sub "${Bucket.Arn}/uploads/*"]
      # Not ANY, which would pass a browser's preflight OPTIONS to the handler instead of answering it.
      Events:
        Get: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi, Method: GET, Path: "/api/{proxy+}"}}
        Post: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi, Method: POST, Path: "/api/{proxy+}"}}
        Patch: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi, Method: PATCH, Path: "/api/{proxy+}"}}
        Delete: {Type: HttpApi, Properties: {ApiId: !Ref HttpApi, Method: DELETE, Path: "/api/{proxy+}"}}

  Worker:
    Type: AWS::Serverless::Function
    Metadata: {SkipBuild: true}
    Properties:
      Runtime: python3.13
      CodeUri: build/lambda/worker
      Handler: benchside_functions.worker.handler
      MemorySize: 2048
      Timeout: 900
      Environment:
        Variables:
          BENCHSIDE_CONFIG: /var/task/supervisor.yaml
          BENCHSIDE_AWS_AGENTS_SECRET: !Ref AgentsSecret
          BENCHSIDE_AWS_MODEL_KEY_SECRET: !Ref ModelKeySecret
          BENCHSIDE_AWS_NEO4J_PASSWORD_SECRET: !Ref Neo4jPasswordSecret
          BENCHSIDE_AWS_WES_TOKEN_SECRET: !Ref WesTokenSecret
          BENCHSIDE_PUBLIC_URL: !Sub https://${HttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}
          BENCHSIDE_MODEL: !Ref Model
          BENCHSIDE_NEO4J_URI: !Ref Neo4jUri
          BENCHSIDE_NEO4J_USER: !Ref Neo4jUser
          BENCHSIDE_NEO4J_DATABASE: !Ref Neo4jDatabase
          OPENAI_BASE_URL: !Ref ModelBaseUrl
          LANGGRAPH_STRICT_MSGPACK: "true"
      Policies:
        - !Ref MayUseDatabase
        - !Ref MayNotify
        - !Ref MayUseFiles
        - !Ref MayStartJobs
        - !Ref MayStartRuns
        - !Ref MayFollowJobs
        - !Ref MayStopJobs
        - !Ref MayForgetJobs
        - Statement:
            - Effect: Allow
              Action: sqs:ChangeMessageVisibility  # Not among what SAM grants for the event below.
              Resource: !GetAtt Queue.Arn
            - Effect: Allow
              Action: s3:PutObject
              Resource: !Sub ${Bucket.Arn}/workflows/*
            - Effect: Allow
              Action: lambda:InvokeFunction
              Resource: !GetAtt Compute.Arn
            - !If
              - HasAgentsSecret
              - {Effect: Allow, Action: "secretsmanager:GetSecretValue", Resource: !Ref AgentsSecret}
              - !Ref AWS::NoValue
            - !If
              - HasModelKey
              - {Effect: Allow, Action: "secretsmanager:GetSecretValue", Resource: !Ref ModelKeySecret}
              - !Ref AWS::NoValue
            - !If
              - HasNeo4jPassword
              - {Effect: Allow, Action: "secretsmanager:GetSecretValue", Resource: !Ref Neo4jPasswordSecret}
              - !Ref AWS::NoValue
      Events:
        WakeUp:
          Type: SQS
          Properties:
            Queue: !GetAtt Queue.Arn
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: !Ref MostWorkers}

  Feedback:
    Type: AWS::Serverless::Function
    Metadata: {SkipBuild: true}
    Properties:
      Runtime: python3.13
      CodeUri: build/lambda/ingress
      Handler: benchside_functions.feedback.handler
      Environment:
        Variables:
          BENCHSIDE_AWS_WES_TOKEN_SECRET: !Ref WesTokenSecret
      Policies: [!Ref MayUseDatabase, !Ref MayNotify, !Ref MayFollowJobs, !Ref MayStopJobs]
      Events:
        # AWS's own events are on the default bus.
        BatchEvent:
          Type: EventBridgeRule
          Properties:
            Pattern:
              source: [aws.batch]
              detail-type: [Batch Job State Change]
              detail:
                jobQueue: [!Ref JobQueue, !Ref ServiceJobQueue]
                status: [STARTING, SUCCEEDED, FAILED]
        OmicsEvent:
          Type: EventBridgeRule
          Properties:
            Pattern:
              source: [aws.omics]
              detail-type: [Run Status Change]
        JobEvent:
          Type: EventBridgeRule
          Properties:
            EventBusName: !Ref Bus
            Pattern:
              source: [benchside.jobs]
              detail-type: [Job State Change]

  Sweeper:
    Type: AWS::Serverless::Function
    Metadata: {SkipBuild: true}
    Properties:
      Runtime: python3.13
      CodeUri: build/lambda/worker
      Handler: benchside_functions.sweeper.handler
      MemorySize: 1024
      Timeout: 120
      EventInvokeConfig: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60}  # The next sweep is the retry.
      Environment:
        Variables:
          BENCHSIDE_CONFIG: /var/task/supervisor.yaml
          BENCHSIDE_AWS_AGENTS_SECRET: !Ref AgentsSecret  # Agents poll their own outside jobs.
          BENCHSIDE_AWS_WEBHOOK_SECRET: !Ref WebhookSecret
          BENCHSIDE_AWS_WES_TOKEN_SECRET: !Ref WesTokenSecret
      Policies:
        - !Ref MayUseDatabase
        - !Ref MayNotify
        - !Ref MayStartJobs  # Runs that have waited their turn.
        - !Ref MayStartRuns
        - !Ref MayFollowJobs
        - !Ref MayStopJobs
        - !Ref MayForgetJobs
        - Statement:
            - Effect: Allow
              Action: s3:DeleteObject  # The exports of an atlas's old versions.
              Resource: !Sub ${Bucket.Arn}/atlases/*
        - !If
          - HasWebhook
          - Statement: [{Effect: Allow, Action: "secretsmanager:GetSecretValue", Resource: !Ref WebhookSecret}]
          - !Ref AWS::NoValue
        - !If
          - HasAgentsSecret
          - Statement: [{Effect: Allow, Action: "secretsmanager:GetSecretValue", Resource: !Ref AgentsSecret}]
          - !Ref AWS::NoValue
      Events:
        EachMinute:
          Type: Schedule
          Properties: {Schedule: rate(1 minute)}

  Migrate:
    Type: AWS::Serverless::Function
    Metadata: {SkipBuild: true}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-migrate
      Runtime: python3.13
      CodeUri: build/lambda/worker
      Handler: benchside_functions.migrate.handler
      MemorySize: 1024
      Timeout: 900
      Environment:
        Variables:
          BENCHSIDE_CONFIG: /var/task/supervisor.yaml
      Policies: [!Ref MayUseDatabase]

  Compute:
    Type: AWS::Serverless::Function
    Metadata: {SkipBuild: true}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-compute
      PackageType: Image
      ImageUri: !Ref ComputeImage
      ImageConfig:
        EntryPoint: [/lambda-entrypoint.sh]
        Command: [benchside_functions.compute.handler]
      MemorySize: 2048
      Timeout: 60

  # What several functions may do.

  MayUseDatabase:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: secretsmanager:GetSecretValue
            Resource: !If [CreatesDatabase, !Ref DatabaseLogin, !Ref DatabaseSecret]

  MayNotify:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: sqs:SendMessage
            Resource: !GetAtt Queue.Arn
          - Effect: Allow
            Action: execute-api:ManageConnections
            Resource: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${SocketApi}/live/POST/@connections/*

  MayUseFiles:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: s3:ListBucket
            Resource: !GetAtt Bucket.Arn
          - Effect: Allow
            Action: s3:GetObject
            Resource: !Sub ${Bucket.Arn}/*
          - Effect: Allow
            Action: [s3:PutObject, s3:AbortMultipartUpload]
            Resource: [!Sub "${Bucket.Arn}/threads/*", !Sub "${Bucket.Arn}/atlases/*"]

  MayStartJobs:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: batch:SubmitJob
            Resource:
              - !Ref ServiceJobQueue
              - !Ref ServiceJobDefinition
              - !Sub arn:${AWS::Partition}:batch:${AWS::Region}:${AWS::AccountId}:job/*

  MayStartRuns:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: batch:SubmitJob
            Resource: [!Ref JobQueue, !Ref JobDefinition]
          - Effect: Allow
            Action: omics:StartRun
            Resource:
              - !Sub arn:${AWS::Partition}:omics:${AWS::Region}:${AWS::AccountId}:run/*
              - !Sub arn:${AWS::Partition}:omics:${AWS::Region}:${AWS::AccountId}:runGroup/*
              - !Sub arn:${AWS::Partition}:omics:${AWS::Region}:${AWS::AccountId}:workflow/*
              - !Sub arn:${AWS::Partition}:omics:${AWS::Region}::workflow/*  # Ready2Run.
          - Effect: Allow
            Action: iam:PassRole
            Resource: !GetAtt OmicsRole.Arn
            Condition: {StringEquals: {iam:PassedToService: omics.amazonaws.com}}
          # Inputs go to WES and HealthOmics, and outputs come back from WES, through the function.
          - Effect: Allow
            Action: s3:GetObject
            Resource:
              - !Sub ${Bucket.Arn}/datasets/*
              - !Sub ${Bucket.Arn}/threads/*/inputs/*
              - !Sub ${Bucket.Arn}/workflows/*
          - Effect: Allow
            Action: [s3:PutObject, s3:AbortMultipartUpload]
            Resource: !Sub ${Bucket.Arn}/jobs/*

  MayFollowJobs:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: s3:ListBucket  # Without it, a missing key is a 403.
            Resource: !GetAtt Bucket.Arn
          - Effect: Allow
            Action: [s3:GetObject, s3:PutObject]
            Resource: !Sub ${Bucket.Arn}/launches/*
          - Effect: Allow
            Action: s3:GetObject
            Resource: !Sub ${Bucket.Arn}/jobs/*
          - Effect: Allow
            Action: [batch:DescribeJobs, omics:ListRuns]  # They cannot be limited to a resource.
            Resource: "*"
          - Effect: Allow
            Action: [omics:GetRun, omics:ListRunTasks, omics:GetRunTask]
            Resource:
              - !Sub arn:${AWS::Partition}:omics:${AWS::Region}:${AWS::AccountId}:run/*
              - !Sub arn:${AWS::Partition}:omics:${AWS::Region}:${AWS::AccountId}:task/*
          - Effect: Allow
            Action: logs:GetLogEvents
            Resource:
              - !GetAtt JobLogs.Arn
              - !Sub arn:${AWS::Partition}:logs:${AWS::Region}:${AWS::AccountId}:log-group:/aws/omics/WorkflowLog:*
          - !If
            - HasWesToken
            - {Effect: Allow, Action: "secretsmanager:GetSecretValue", Resource: !Ref WesTokenSecret}
            - !Ref AWS::NoValue

  MayStopJobs:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: batch:TerminateJob
            Resource: !Sub arn:${AWS::Partition}:batch:${AWS::Region}:${AWS::AccountId}:job/*
          - Effect: Allow
            Action: omics:CancelRun
            Resource: !Sub arn:${AWS::Partition}:omics:${AWS::Region}:${AWS::AccountId}:run/*

  MayForgetJobs:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: s3:DeleteObject
            Resource: [!Sub "${Bucket.Arn}/jobs/*", !Sub "${Bucket.Arn}/launches/*"]
          - Effect: Allow
            Action: omics:DeleteRun
            Resource: !Sub arn:${AWS::Partition}:omics:${AWS::Region}:${AWS::AccountId}:run/*

  # The APIs.

  HttpApi:
    Type: AWS::Serverless::HttpApi
    Properties:
      CorsConfiguration:
        AllowOrigins: [!Ref PageOrigin]
        AllowMethods: [GET, POST, PATCH, DELETE]
        AllowHeaders: [authorization, content-type]
        MaxAge: 3600

  SocketApi:
    Type: AWS::ApiGatewayV2::Api
    Properties:
      Name: !Sub ${AWS::StackName}-socket
      ProtocolType: WEBSOCKET
      RouteSelectionExpression: $request.body.action  # Required. No frame has one, so each takes $default.

  SocketStage:
    Type: AWS::ApiGatewayV2::Stage
    DependsOn: [ConnectRoute, DisconnectRoute, MessageRoute]
    Properties:
      ApiId: !Ref SocketApi
      StageName: live
      AutoDeploy: true

  SocketAuthorizer:
    Type: AWS::ApiGatewayV2::Authorizer
    Properties:
      ApiId: !Ref SocketApi
      Name: token
      AuthorizerType: REQUEST
      IdentitySource: [route.request.querystring.token]
      AuthorizerUri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/${Authorizer.Arn}/invocations

  AuthorizerPermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref Authorizer
      Action: lambda:InvokeFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${SocketApi}/authorizers/${SocketAuthorizer}

  ConnectRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties:
      ApiId: !Ref SocketApi
      RouteKey: $connect
      Target: !Sub integrations/${ConnectIntegration}
      AuthorizationType: CUSTOM
      AuthorizerId: !Ref SocketAuthorizer

  ConnectIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties:
      ApiId: !Ref SocketApi
      IntegrationType: AWS_PROXY
      IntegrationUri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/${Connect.Arn}/invocations

  ConnectPermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref Connect
      Action: lambda:InvokeFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${SocketApi}/*/$connect

  DisconnectRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties:
      ApiId: !Ref SocketApi
      RouteKey: $disconnect
      Target: !Sub integrations/${DisconnectIntegration}

  DisconnectIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties:
      ApiId: !Ref SocketApi
      IntegrationType: AWS_PROXY
      IntegrationUri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/${Disconnect.Arn}/invocations

  DisconnectPermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref Disconnect
      Action: lambda:InvokeFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${SocketApi}/*/$disconnect

  MessageRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties:
      ApiId: !Ref SocketApi
      RouteKey: $default
      Target: !Sub integrations/${MessageIntegration}

  MessageIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties:
      ApiId: !Ref SocketApi
      IntegrationType: AWS_PROXY
      IntegrationUri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/${Message.Arn}/invocations

  MessagePermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref Message
      Action: lambda:InvokeFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${SocketApi}/*/$default

  # Wake-ups, events and files.

  Queue:
    Type: AWS::SQS::Queue
    Properties:
      FifoQueue: true
      SqsManagedSseEnabled: true
      # Lambda requires at least the worker's timeout. The worker's heartbeat shortens it for each message.
      VisibilityTimeout: 900
      RedrivePolicy: {deadLetterTargetArn: !GetAtt DeadLetters.Arn, maxReceiveCount: 8}

  DeadLetters:
    Type: AWS::SQS::Queue
    Properties:
      FifoQueue: true
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600

  Bus:
    Type: AWS::Events::EventBus
    Properties:
      Name: !Sub ${AWS::StackName}-jobs

  Bucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      PublicAccessBlockConfiguration:
        {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
      CorsConfiguration:
        CorsRules:
          - {AllowedOrigins: [!Ref PageOrigin], AllowedMethods: [GET, PUT], AllowedHeaders: ["*"], MaxAge: 3600}
      LifecycleConfiguration:
        Rules:
          - {Status: Enabled, AbortIncompleteMultipartUpload: {DaysAfterInitiation: 1}}

  BucketPolicy:
    Type: AWS::S3::BucketPolicy
    Properties:
      Bucket: !Ref Bucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt Bucket.Arn, !Sub "${Bucket.Arn}/*"]
            Condition: {Bool: {aws:SecureTransport: "false"}}

  # Postgres. There is no RDS Proxy, because each atlas is read through a login of its own.

  FunctionGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: Benchside functions
      VpcId: !Ref VpcId

  DatabaseGroup:
    Type: AWS::EC2::SecurityGroup
    Condition: CreatesDatabase
    Properties:
      GroupDescription: Benchside database, open to its functions alone
      VpcId: !Ref VpcId
      SecurityGroupIngress:
        - {IpProtocol: tcp, FromPort: 5432, ToPort: 5432, SourceSecurityGroupId: !Ref FunctionGroup}

  DatabaseSubnets:
    Type: AWS::RDS::DBSubnetGroup
    Condition: CreatesDatabase
    Properties:
      DBSubnetGroupDescription: Benchside database
      SubnetIds: !Ref SubnetIds

  # Not one that RDS manages: it would be rotated weekly, and a function reads it only when it starts.
  DatabaseLogin:
    Type: AWS::SecretsManager::Secret
    Condition: CreatesDatabase
    Properties:
      GenerateSecretString:
        SecretStringTemplate: '{"username": "benchside", "dbname": "benchside"}'
        GenerateStringKey: password
        PasswordLength: 40
        ExcludePunctuation: true

  # Adds the host and port to that secret.
  DatabaseAddress:
    Type: AWS::SecretsManager::SecretTargetAttachment
    Condition: CreatesDatabase
    DependsOn: DatabaseInstance
    Properties:
      SecretId: !Ref DatabaseLogin
      TargetId: !Ref Database
      TargetType: AWS::RDS::DBCluster

  Database:
    Type: AWS::RDS::DBCluster
    Condition: CreatesDatabase
    DeletionPolicy: Snapshot
    UpdateReplacePolicy: Snapshot
    Properties:
      Engine: aurora-postgresql
      EngineVersion: "17.9"
      DatabaseName: benchside
      Port: 5432
      MasterUsername: benchside
      MasterUserPassword: !Sub "{{resolve:secretsmanager:${DatabaseLogin}:SecretString:password}}"
      ServerlessV2ScalingConfiguration: {MinCapacity: 0.5, MaxCapacity: 8}
      StorageEncrypted: true
      BackupRetentionPeriod: 7
      DBSubnetGroupName: !Ref DatabaseSubnets
      VpcSecurityGroupIds: [!Ref DatabaseGroup]

  DatabaseInstance:
    Type: AWS::RDS::DBInstance
    Condition: CreatesDatabase
    Properties:
      DBClusterIdentifier: !Ref Database
      DBInstanceClass: db.serverless
      Engine: aurora-postgresql
      PubliclyAccessible: false

  # Pipelines. They can reach neither the database nor any secret.

  JobLogs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      RetentionInDays: 30

  JobGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: Benchside jobs
      VpcId: !Ref VpcId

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
      Priority: 1
      ComputeEnvironmentOrder: [{Order: 1, ComputeEnvironment: !Ref JobMachines}]

  JobDefinition:
    Type: AWS::Batch::JobDefinition
    Properties:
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
        Image: !Ref ComputeImage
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

  JobStarterRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: ecs-tasks.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns:
        - !Sub arn:${AWS::Partition}:iam::aws:policy/service-role/AmazonECSTaskExecutionRolePolicy

  JobRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: ecs-tasks.amazonaws.com}, Action: "sts:AssumeRole"}]
      Policies:
        - PolicyName: job
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: events:PutEvents
                Resource: !GetAtt Bus.Arn
              - Effect: Allow
                Action: s3:ListBucket
                Resource: !GetAtt Bucket.Arn
              - Effect: Allow
                Action: s3:GetObject
                Resource:
                  - !Sub ${Bucket.Arn}/datasets/*
                  - !Sub ${Bucket.Arn}/threads/*/inputs/*
                  - !Sub ${Bucket.Arn}/workflows/*
              - Effect: Allow
                Action: [s3:GetObject, s3:PutObject, s3:AbortMultipartUpload]
                Resource: [!Sub "${Bucket.Arn}/jobs/*", !Sub "${Bucket.Arn}/launches/*"]

  OmicsRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: omics.amazonaws.com}
            Action: sts:AssumeRole
            Condition: {StringEquals: {aws:SourceAccount: !Ref AWS::AccountId}}
      Policies:
        - PolicyName: run
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: s3:ListBucket
                Resource: !GetAtt Bucket.Arn
              - Effect: Allow
                Action: [s3:GetObject, s3:PutObject, s3:AbortMultipartUpload]
                Resource: !Sub ${Bucket.Arn}/jobs/*
              - Effect: Allow
                Action: [logs:CreateLogGroup, logs:CreateLogStream, logs:DescribeLogStreams, logs:PutLogEvents]
                Resource: !Sub arn:${AWS::Partition}:logs:${AWS::Region}:${AWS::AccountId}:log-group:/aws/omics/WorkflowLog:*
              - Effect: Allow
                Action: [ecr:BatchCheckLayerAvailability, ecr:BatchGetImage, ecr:GetDownloadUrlForLayer]
                Resource: !Sub arn:${AWS::Partition}:ecr:${AWS::Region}:${AWS::AccountId}:repository/*

  # Imports and slow queries. They run only Benchside's own code, in the functions' security group.

  ServiceJobMachines:
    Type: AWS::Batch::ComputeEnvironment
    Properties:
      Type: MANAGED
      ComputeResources:
        Type: FARGATE
        MaxvCpus: 8
        Subnets: !Ref SubnetIds
        SecurityGroupIds: [!Ref FunctionGroup]

  ServiceJobQueue:
    Type: AWS::Batch::JobQueue
    Properties:
      Priority: 1
      ComputeEnvironmentOrder: [{Order: 1, ComputeEnvironment: !Ref ServiceJobMachines}]

  ServiceJobDefinition:
    Type: AWS::Batch::JobDefinition
    Properties:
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
        Image: !Ref ComputeImage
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
          - {Name: BENCHSIDE_AWS_DATABASE_SECRET, Value: !If [CreatesDatabase, !Ref DatabaseAddress, !Ref DatabaseSecret]}
          - {Name: BENCHSIDE_AWS_NEO4J_PASSWORD_SECRET, Value: !Ref Neo4jPasswordSecret}
          - {Name: BENCHSIDE_AWS_AGENTS_SECRET, Value: !Ref AgentsSecret}  # For connected graphs' passwords.
          - {Name: BENCHSIDE_NEO4J_URI, Value: !Ref Neo4jUri}
          - {Name: BENCHSIDE_NEO4J_USER, Value: !Ref Neo4jUser}
          - {Name: BENCHSIDE_NEO4J_DATABASE, Value: !Ref Neo4jDatabase}

  ServiceJobRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: ecs-tasks.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref MayUseDatabase]
      Policies:
        - PolicyName: job
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: events:PutEvents
                Resource: !GetAtt Bus.Arn
              - Effect: Allow
                Action: s3:ListBucket
                Resource: !GetAtt Bucket.Arn
              - Effect: Allow
                Action: s3:GetObject
                Resource: [!Sub "${Bucket.Arn}/threads/*", !Sub "${Bucket.Arn}/uploads/*"]
              - Effect: Allow
                Action: [s3:GetObject, s3:PutObject, s3:AbortMultipartUpload]
                Resource: [!Sub "${Bucket.Arn}/jobs/*", !Sub "${Bucket.Arn}/launches/*"]
              - !If
                - HasNeo4jPassword
                - {Effect: Allow, Action: "secretsmanager:GetSecretValue", Resource: !Ref Neo4jPasswordSecret}
                - !Ref AWS::NoValue
              - !If
                - HasAgentsSecret
                - {Effect: Allow, Action: "secretsmanager:GetSecretValue", Resource: !Ref AgentsSecret}
                - !Ref AWS::NoValue

Outputs:
  OmicsRole:
    Description: The role of HealthOmics runs. Attach a policy to it for reference data in other buckets.
    Value: !Ref OmicsRole
  Socket:
    Description: The `socket` of the page's config.json.
    Value: !Sub wss://${SocketApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/${SocketStage}
  Api:
    Description: The `api` of the page's config.json.
    Value: !Sub https://${HttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}
  FunctionGroup:
    Description: The security group that an existing Postgres or Neo4j must admit.
    Value: !Ref FunctionGroup
