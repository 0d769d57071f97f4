AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Benchside, one chat for knowledge graphs, curated tables and pipelines.

# The functions are here, and all else is in infra/stack/. Those templates are plain CloudFormation, since a
# transform in one would need a capability that `sam deploy --guided` does not offer by default.

Parameters:
  AlarmEmail:
    Type: String
    Default: ""
    Description: Where alarms are sent, once the address confirms.
    AllowedPattern: (\S+@\S+)?
  Curators:
    Type: String
    Default: ""
    Description: The users who may load and change the workspace's data, with commas between.
  Model:
    Type: String
    Default: ""
    Description: The model's name. Required with a base URL other than OpenAI's.
  ModelBaseUrl:
    Type: String
    Default: ""
    Description: An OpenAI-compatible endpoint. Empty means OpenAI's if there is a key, and otherwise no model.
  ModelApi:
    Type: String
    Default: ""
    Description: responses or chat. Empty means responses for OpenAI, and chat for any other endpoint.
    AllowedPattern: (responses|chat)?
  ModelKeySecret:
    Type: String
    Default: ""
    Description: The ARN of a secret whose text is the model's API key.
    AllowedPattern: (arn:.+:secret:.+)?
  Neo4jUri:
    Type: String
    Default: ""
    Description: An existing Neo4j or Aura, as a Bolt URI with no password in it.
    AllowedPattern: "[^@]*"
  Neo4jDatabase:
    Type: String
    Default: neo4j
  Neo4jUser:
    Type: String
    Default: neo4j
    Description: The user who answers questions. It needs only to read.
  Neo4jPasswordSecret:
    Type: String
    Default: ""
    Description: The ARN of a secret whose text is that user's password.
    AllowedPattern: (arn:.+:secret:.+)?
  Neo4jLoaderUser:
    Type: String
    Default: ""
    Description: The user who loads graphs. Empty means that none is loaded through Benchside.
  Neo4jLoaderPasswordSecret:
    Type: String
    Default: ""
    Description: The ARN of a secret whose text is that user's password.
    AllowedPattern: (arn:.+:secret:.+)?
  OidcIssuer:
    Type: String
    Default: ""
    Description: The OpenID Connect issuer whose tokens are accepted. Empty creates a Cognito user pool.
    AllowedPattern: (https://.+|http://127\.0\.0\.1:\d+)?
  OidcAudience:
    Type: String
    Default: ""
    Description: The audience that its tokens must name. Required with an issuer.
  OidcClientId:
    Type: String
    Default: ""
    Description: The page's public client at that issuer. Empty means the audience.
  VpcId:
    Type: String
    Default: ""
    Description: An existing VPC. Empty creates one.
    AllowedPattern: (vpc-\w+)?
  SubnetIds:
    Type: String
    Default: ""
    Description: Its private subnets, with commas between, in two zones or more and with a route to a NAT gateway.
    AllowedPattern: (subnet-\w+(,subnet-\w+)+)?
  DatabaseSecret:
    Type: String
    Default: ""
    Description: The ARN of a secret that describes an existing Postgres. Empty creates an Aurora Serverless cluster.
    AllowedPattern: (arn:.+:secret:.+)?
  DatabaseConnections:
    Type: String
    Default: "1600"
    AllowedValues: ["400", "800", "1600", "3300"]
    Description: How many connections the database holds. It caps each function, and sizes a new cluster.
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
  MaxRuns:
    Type: Number
    Default: 8
    MinValue: 1
    Description: How many pipeline runs go at once.
  UserRequestsPerMinute:
    Type: Number
    Default: 1200
    MinValue: 1
    Description: Each user's connections, frames and calls of routes.
  UserOpenTurns:
    Type: Number
    Default: 100
    MinValue: 1
    Description: Each user's unanswered messages.
  UserOpenRuns:
    Type: Number
    Default: 100
    MinValue: 1
    Description: Each user's runs and other jobs, going or waiting.
  UserUploadGbPerDay:
    Type: Number
    Default: 50
    MinValue: 1
    Description: Each user's uploads.
  UserTokensPerDay:
    Type: Number
    Default: 5000000
    MinValue: 1
    Description: Each user's model tokens, in and out.
  LogDays:
    Type: Number
    Default: 30
    AllowedValues: [7, 30, 90, 365, 3653]
    Description: How long logs are kept.
  EmulatorUrl:
    Type: String
    Default: ""
    Description: Leave it empty on AWS. In tests it is ministack's address, and leaves out what that cannot create.
    AllowedPattern: (http://127\.0\.0\.1:\d+)?

Rules:
  AnIssuerHasAnAudience:
    RuleCondition: !Not [!Equals [!Ref OidcIssuer, ""]]
    Assertions:
      - {Assert: !Not [!Equals [!Ref OidcAudience, ""]], AssertDescription: OidcIssuer needs OidcAudience.}
  AVpcHasSubnets:
    RuleCondition: !Not [!Equals [!Ref VpcId, ""]]
    Assertions:
      - {Assert: !Not [!Equals [!Ref SubnetIds, ""]], AssertDescription: VpcId needs SubnetIds.}
  SubnetsHaveAVpc:
    RuleCondition: !Not [!Equals [!Ref SubnetIds, ""]]
    Assertions:
      - {Assert: !Not [!Equals [!Ref VpcId, ""]], AssertDescription: SubnetIds needs VpcId.}
  ALoaderHasAPassword:
    RuleCondition: !Not [!Equals [!Ref Neo4jLoaderUser, ""]]
    Assertions:
      - Assert: !Not [!Equals [!Ref Neo4jLoaderPasswordSecret, ""]]
        AssertDescription: Neo4jLoaderUser needs Neo4jLoaderPasswordSecret.
  WesHasAnAddress:
    RuleCondition: !Equals [!Ref Engine, wes]
    Assertions:
      - {Assert: !Not [!Equals [!Ref WesUrl, ""]], AssertDescription: The engine `wes` needs WesUrl.}

Mappings:
  # Instances at once, by DatabaseConnections. With every pool full they hold under three quarters of it; the rest is
  # for the instances that a deployment is replacing. Worker is two over Threads, so a wake-up is never throttled.
  Most:
    "400": {Threads: 4, Worker: 6, Connect: 4, Message: 8, Api: 10, Feedback: 4, ServiceCpus: 4}
    "800": {Threads: 10, Worker: 12, Connect: 8, Message: 20, Api: 24, Feedback: 8, ServiceCpus: 8}
    "1600": {Threads: 24, Worker: 26, Connect: 15, Message: 40, Api: 50, Feedback: 10, ServiceCpus: 8}
    "3300": {Threads: 56, Worker: 58, Connect: 30, Message: 80, Api: 90, Feedback: 20, ServiceCpus: 16}

Conditions:
  CreatesDatabase: !Equals [!Ref DatabaseSecret, ""]
  CreatesUsers: !Equals [!Ref OidcIssuer, ""]
  HasClientId: !Not [!Equals [!Ref OidcClientId, ""]]
  HasModel: !Or [!Not [!Equals [!Ref ModelKeySecret, ""]], !Not [!Equals [!Ref ModelBaseUrl, ""]]]
  OnAws: !Equals [!Ref EmulatorUrl, ""]

Globals:
  Function:
    Runtime: python3.13
    Architectures: [x86_64]
    MemorySize: 512
    Timeout: 29
    LoggingConfig: {LogGroup: !GetAtt Storage.Outputs.FunctionLogs}
    VpcConfig:
      SecurityGroupIds: [!GetAtt Network.Outputs.FunctionGroup]
      SubnetIds: !Split [",", !GetAtt Network.Outputs.SubnetIds]
    Environment:
      Variables:
        BENCHSIDE_AWS_BUCKET: !GetAtt Storage.Outputs.Bucket
        BENCHSIDE_AWS_QUEUE_URL: !GetAtt Storage.Outputs.QueueUrl
        BENCHSIDE_AWS_SOCKET_ENDPOINT: !GetAtt Edge.Outputs.SocketEndpoint
        BENCHSIDE_AWS_JOB_QUEUE: !Sub ${AWS::StackName}-pipelines
        BENCHSIDE_AWS_JOB_DEFINITION: !Sub ${AWS::StackName}-pipelines
        BENCHSIDE_AWS_SERVICE_JOB_QUEUE: !Sub ${AWS::StackName}-services
        BENCHSIDE_AWS_SERVICE_JOB_DEFINITION: !Sub ${AWS::StackName}-services
        BENCHSIDE_AWS_OMICS_ROLE: !GetAtt Grants.Outputs.OmicsRole
        BENCHSIDE_AWS_COMPUTE_FUNCTION: !Sub ${AWS::StackName}-compute
        BENCHSIDE_AWS_DATABASE_SECRET: !If [CreatesDatabase, !GetAtt Database.Outputs.Secret, !Ref DatabaseSecret]
        BENCHSIDE_DATABASE_POOL: "4"
        BENCHSIDE_ENGINE: !Ref Engine
        BENCHSIDE_WES_URL: !Ref WesUrl
        BENCHSIDE_MAX_RUNS: !Ref MaxRuns
        BENCHSIDE_NEO4J_URI: !Ref Neo4jUri
        BENCHSIDE_NEO4J_USER: !Ref Neo4jUser
        BENCHSIDE_NEO4J_DATABASE: !Ref Neo4jDatabase
        BENCHSIDE_OIDC_ISSUER: !If [CreatesUsers, !GetAtt SignIn.Outputs.Issuer, !Ref OidcIssuer]
        BENCHSIDE_OIDC_AUDIENCE: !If [CreatesUsers, !GetAtt SignIn.Outputs.ClientId, !Ref OidcAudience]
        BENCHSIDE_CURATORS: !Ref Curators
        BENCHSIDE_USER_REQUESTS_PER_MINUTE: !Ref UserRequestsPerMinute
        BENCHSIDE_USER_OPEN_TURNS: !Ref UserOpenTurns
        BENCHSIDE_USER_OPEN_RUNS: !Ref UserOpenRuns
        BENCHSIDE_USER_UPLOAD_GB_PER_DAY: !Ref UserUploadGbPerDay
        BENCHSIDE_USER_TOKENS_PER_DAY: !Ref UserTokensPerDay
        BENCHSIDE_PUBLIC_URL: !GetAtt Edge.Outputs.Api
        BENCHSIDE_ORIGINS: !GetAtt Edge.Outputs.Page

Resources:
  # Of each CodeUri only the Makefile is used. It is not a global, since `sam deploy` would give that to the image too.

  Authorizer:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, WorkingDirectory: .}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-authorizer
      CodeUri: infra/stack
      Handler: benchside_functions.authorizer.handler
      Role: !GetAtt Roles.Outputs.Authorizer

  Connect:
    Type: AWS::Serverless::Function
    DependsOn: Migrations
    Metadata: {BuildMethod: makefile, WorkingDirectory: .}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-connect
      CodeUri: infra/stack
      Handler: benchside_functions.connect.handler
      Role: !GetAtt Roles.Outputs.Connect
      ReservedConcurrentExecutions: !FindInMap [Most, !Ref DatabaseConnections, Connect]

  Disconnect:
    Type: AWS::Serverless::Function
    DependsOn: Migrations
    Metadata: {BuildMethod: makefile, WorkingDirectory: .}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-disconnect
      CodeUri: infra/stack
      Handler: benchside_functions.disconnect.handler
      Role: !GetAtt Roles.Outputs.Disconnect
      ReservedConcurrentExecutions: !FindInMap [Most, !Ref DatabaseConnections, Connect]

  Message:
    Type: AWS::Serverless::Function
    DependsOn: Migrations
    Metadata: {BuildMethod: makefile, WorkingDirectory: .}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-message
      CodeUri: infra/stack
      Handler: benchside_functions.message.handler
      Role: !GetAtt Roles.Outputs.Message
      ReservedConcurrentExecutions: !FindInMap [Most, !Ref DatabaseConnections, Message]
      Environment:
        Variables:
          BENCHSIDE_AWS_WES_TOKEN_SECRET: !Ref WesTokenSecret

  Api:
    Type: AWS::Serverless::Function
    DependsOn: Migrations
    Metadata: {BuildMethod: makefile, WorkingDirectory: .}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-api
      CodeUri: infra/stack
      Handler: benchside_functions.api.handler
      Role: !GetAtt Roles.Outputs.Api
      ReservedConcurrentExecutions: !FindInMap [Most, !Ref DatabaseConnections, Api]
      MemorySize: 1024
      EphemeralStorage: {Size: 4096}  # Exports are drafted on disk.
      Environment:
        Variables:
          # Never called. It lets /api/me say that there is a model without this function reading the key.
          OPENAI_BASE_URL: !If [HasModel, https://model.invalid, ""]
          BENCHSIDE_AWS_LOADER_JOB_DEFINITION: !Sub ${AWS::StackName}-loader
          BENCHSIDE_AWS_WES_TOKEN_SECRET: !Ref WesTokenSecret

  Worker:
    Type: AWS::Serverless::Function
    DependsOn: Migrations
    Metadata: {BuildMethod: makefile, WorkingDirectory: .}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-worker
      CodeUri: infra/stack
      Handler: benchside_functions.worker.handler
      Role: !GetAtt Roles.Outputs.Worker
      ReservedConcurrentExecutions: !FindInMap [Most, !Ref DatabaseConnections, Worker]
      MemorySize: 2048
      Timeout: 900
      # It hands a long turn over through its own queue. Lambda would refuse the 17th such wake-up, which would then
      # block its thread for hours. Each hand-over uses a minute or more of turn_timeout, so they end.
      RecursiveLoop: Allow
      Environment:
        Variables:
          BENCHSIDE_CONFIG: supervisor.yaml
          BENCHSIDE_DATABASE_POOL: "10"
          BENCHSIDE_AWS_AGENTS_SECRET: !Ref AgentsSecret
          BENCHSIDE_AWS_MODEL_KEY_SECRET: !Ref ModelKeySecret
          BENCHSIDE_AWS_NEO4J_PASSWORD_SECRET: !Ref Neo4jPasswordSecret
          BENCHSIDE_AWS_WES_TOKEN_SECRET: !Ref WesTokenSecret
          BENCHSIDE_MODEL: !Ref Model
          BENCHSIDE_MODEL_API: !Ref ModelApi
          OPENAI_BASE_URL: !Ref ModelBaseUrl
          LANGGRAPH_STRICT_MSGPACK: "true"

  Feedback:
    Type: AWS::Serverless::Function
    DependsOn: Migrations
    Metadata: {BuildMethod: makefile, WorkingDirectory: .}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-feedback
      CodeUri: infra/stack
      Handler: benchside_functions.feedback.handler
      Role: !GetAtt Roles.Outputs.Feedback
      ReservedConcurrentExecutions: !FindInMap [Most, !Ref DatabaseConnections, Feedback]
      Environment:
        Variables:
          BENCHSIDE_AWS_WES_TOKEN_SECRET: !Ref WesTokenSecret

  Sweeper:
    Type: AWS::Serverless::Function
    DependsOn: Migrations
    Metadata: {BuildMethod: makefile, WorkingDirectory: .}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-sweeper
      CodeUri: infra/stack
      Handler: benchside_functions.sweeper.handler
      Role: !GetAtt Roles.Outputs.Sweeper
      ReservedConcurrentExecutions: 2
      MemorySize: 1024
      Timeout: 120
      Environment:
        Variables:
          BENCHSIDE_CONFIG: supervisor.yaml
          BENCHSIDE_AWS_AGENTS_SECRET: !Ref AgentsSecret  # Agents poll their own outside jobs.
          BENCHSIDE_AWS_WEBHOOK_SECRET: !Ref WebhookSecret
          BENCHSIDE_AWS_WES_TOKEN_SECRET: !Ref WesTokenSecret

  Compute:
    Type: AWS::Serverless::Function
    IgnoreGlobals: [Runtime, VpcConfig, Environment]
    Metadata: {DockerContext: ., Dockerfile: infra/compute.Dockerfile}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-compute
      PackageType: Image
      ImageConfig:
        EntryPoint: [/lambda-entrypoint.sh]
        Command: [benchside_functions.compute.handler]
      Role: !GetAtt Roles.Outputs.Compute
      MemorySize: 2048
      Timeout: 60
      AutoPublishAlias: deployed

  # The deployment's own steps. AutoPublishAlias makes a version when a function's code changes, and a step that
  # names the version then runs again.

  Migrate:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, WorkingDirectory: .}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-migrate
      CodeUri: infra/stack
      Handler: benchside_functions.migrate.handler
      Role: !GetAtt Roles.Outputs.Migrate
      ReservedConcurrentExecutions: 1
      MemorySize: 1024
      Timeout: 900
      AutoPublishAlias: deployed
      Environment:
        Variables:
          BENCHSIDE_CONFIG: supervisor.yaml

  Provision:
    Type: AWS::Serverless::Function
    IgnoreGlobals: [VpcConfig, Environment]
    Metadata: {BuildMethod: makefile, WorkingDirectory: .}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-provision
      CodeUri: infra/stack
      Handler: benchside_functions.provision.handler
      Role: !GetAtt Roles.Outputs.Provision
      Timeout: 180
      AutoPublishAlias: deployed

  Migrations:
    Type: Custom::Migrations
    Properties:
      ServiceToken: !GetAtt Migrate.Arn
      ServiceTimeout: 1200
      Version: !Ref Migrate.Version
      Database: !If [CreatesDatabase, !GetAtt Database.Outputs.Secret, !Ref DatabaseSecret]

  Image:
    Type: Custom::Image
    Properties:
      ServiceToken: !GetAtt Provision.Arn
      ServiceTimeout: 300
      Version: !Ref Compute.Version

  GatewayLogging:
    Type: Custom::GatewayLogging
    Properties:
      ServiceToken: !GetAtt Provision.Arn
      ServiceTimeout: 300
      Role: !GetAtt Roles.Outputs.GatewayLogging

  Page:
    Type: Custom::Page
    DependsOn: Routes
    Properties:
      ServiceToken: !GetAtt Provision.Arn
      ServiceTimeout: 300
      Version: !Ref Provision.Version
      Bucket: !GetAtt Edge.Outputs.PageBucket
      Config:
        socket: !GetAtt Edge.Outputs.Socket
        api: !GetAtt Edge.Outputs.Api
        sign_in:
          issuer: !If [CreatesUsers, !GetAtt SignIn.Outputs.Issuer, !Ref OidcIssuer]
          client_id:
            !If [CreatesUsers, !GetAtt SignIn.Outputs.ClientId, !If [HasClientId, !Ref OidcClientId, !Ref OidcAudience]]
          audience: !If [CreatesUsers, !GetAtt SignIn.Outputs.ClientId, !Ref OidcAudience]
          scope: openid email profile

  # The nested stacks.

  Network:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: infra/stack/network.yaml
      Parameters:
        Name: !Ref AWS::StackName
        VpcId: !Ref VpcId
        SubnetIds: !Ref SubnetIds

  Database:
    Type: AWS::CloudFormation::Stack
    Condition: CreatesDatabase
    Properties:
      TemplateURL: infra/stack/database.yaml
      Parameters:
        VpcId: !GetAtt Network.Outputs.VpcId
        SubnetIds: !GetAtt Network.Outputs.SubnetIds
        FunctionGroup: !GetAtt Network.Outputs.FunctionGroup
        Connections: !Ref DatabaseConnections

  Edge:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: infra/stack/edge.yaml
      Parameters:
        Name: !Ref AWS::StackName
        Unique: !Select [2, !Split [/, !Ref AWS::StackId]]
        OidcIssuer: !Ref OidcIssuer
        EmulatorUrl: !Ref EmulatorUrl

  SignIn:
    Type: AWS::CloudFormation::Stack
    Condition: CreatesUsers
    Properties:
      TemplateURL: infra/stack/sign-in.yaml
      Parameters:
        Name: !Ref AWS::StackName
        Unique: !Select [2, !Split [/, !Ref AWS::StackId]]
        Page: !GetAtt Edge.Outputs.Page

  Storage:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: infra/stack/storage.yaml
      Parameters:
        Name: !Ref AWS::StackName
        Unique: !Select [2, !Split [/, !Ref AWS::StackId]]
        Page: !GetAtt Edge.Outputs.Page
        LogDays: !Ref LogDays

  Grants:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: infra/stack/grants.yaml
      Parameters:
        Name: !Ref AWS::StackName
        Bucket: !GetAtt Storage.Outputs.Bucket
        Queue: !GetAtt Storage.Outputs.Queue
        SocketApi: !GetAtt Edge.Outputs.SocketApi
        DatabaseSecret: !If [CreatesDatabase, !GetAtt Database.Outputs.Secret, !Ref DatabaseSecret]
        WesTokenSecret: !Ref WesTokenSecret

  Roles:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: infra/stack/roles.yaml
      Parameters:
        Name: !Ref AWS::StackName
        Bucket: !GetAtt Storage.Outputs.Bucket
        Queue: !GetAtt Storage.Outputs.Queue
        LostEvents: !GetAtt Storage.Outputs.LostEvents
        SocketApi: !GetAtt Edge.Outputs.SocketApi
        PageBucket: !GetAtt Edge.Outputs.PageBucket
        AgentsSecret: !Ref AgentsSecret
        ModelKeySecret: !Ref ModelKeySecret
        Neo4jPasswordSecret: !Ref Neo4jPasswordSecret
        WebhookSecret: !Ref WebhookSecret
        MayLog: !GetAtt Grants.Outputs.MayLog
        MayJoinNetwork: !GetAtt Grants.Outputs.MayJoinNetwork
        MayUseDatabase: !GetAtt Grants.Outputs.MayUseDatabase
        MayNotify: !GetAtt Grants.Outputs.MayNotify
        MayUseFiles: !GetAtt Grants.Outputs.MayUseFiles
        MayStartJobs: !GetAtt Grants.Outputs.MayStartJobs
        MayStartRuns: !GetAtt Grants.Outputs.MayStartRuns
        MayFollowJobs: !GetAtt Grants.Outputs.MayFollowJobs
        MayForgetJobs: !GetAtt Grants.Outputs.MayForgetJobs

  Routes:
    Type: AWS::CloudFormation::Stack
    DependsOn: GatewayLogging
    Properties:
      TemplateURL: infra/stack/routes.yaml
      Parameters:
        Name: !Ref AWS::StackName
        HttpApi: !GetAtt Edge.Outputs.HttpApi
        SocketApi: !GetAtt Edge.Outputs.SocketApi
        LogDays: !Ref LogDays
        Authorizer: !GetAtt Authorizer.Arn
        Connect: !GetAtt Connect.Arn
        Disconnect: !GetAtt Disconnect.Arn
        Message: !GetAtt Message.Arn
        Api: !GetAtt Api.Arn

  Triggers:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: infra/stack/triggers.yaml
      Parameters:
        Name: !Ref AWS::StackName
        Queue: !GetAtt Storage.Outputs.Queue
        Bus: !GetAtt Storage.Outputs.Bus
        LostEvents: !GetAtt Storage.Outputs.LostEvents
        LostEventsUrl: !GetAtt Storage.Outputs.LostEventsUrl
        Threads: !FindInMap [Most, !Ref DatabaseConnections, Threads]
        Worker: !GetAtt Worker.Arn
        Feedback: !GetAtt Feedback.Arn
        Sweeper: !GetAtt Sweeper.Arn

  Jobs:
    Type: AWS::CloudFormation::Stack
    Condition: OnAws
    DependsOn: Migrations
    Properties:
      TemplateURL: infra/stack/jobs.yaml
      Parameters:
        Name: !Ref AWS::StackName
        Image: !GetAtt Image.Uri
        SubnetIds: !GetAtt Network.Outputs.SubnetIds
        FunctionGroup: !GetAtt Network.Outputs.FunctionGroup
        JobGroup: !GetAtt Network.Outputs.JobGroup
        Bucket: !GetAtt Storage.Outputs.Bucket
        Bus: !GetAtt Storage.Outputs.Bus
        LogDays: !Ref LogDays
        ServiceCpus: !FindInMap [Most, !Ref DatabaseConnections, ServiceCpus]
        DatabaseSecret: !If [CreatesDatabase, !GetAtt Database.Outputs.Secret, !Ref DatabaseSecret]
        AgentsSecret: !Ref AgentsSecret
        Neo4jUri: !Ref Neo4jUri
        Neo4jDatabase: !Ref Neo4jDatabase
        Neo4jUser: !Ref Neo4jUser
        Neo4jPasswordSecret: !Ref Neo4jPasswordSecret
        Neo4jLoaderUser: !Ref Neo4jLoaderUser
        Neo4jLoaderPasswordSecret: !Ref Neo4jLoaderPasswordSecret

  Alarms:
    Type: AWS::CloudFormation::Stack
    DependsOn: Triggers
    Properties:
      TemplateURL: infra/stack/alarms.yaml
      Parameters:
        Name: !Ref AWS::StackName
        AlarmEmail: !Ref AlarmEmail
        HttpApi: !GetAtt Edge.Outputs.HttpApi
        SocketApi: !GetAtt Edge.Outputs.SocketApi
        QueueName: !GetAtt Storage.Outputs.QueueName
        LostWakeUpsName: !GetAtt Storage.Outputs.LostWakeUpsName
        LostEventsName: !GetAtt Storage.Outputs.LostEventsName
        Cluster: !If [CreatesDatabase, !GetAtt Database.Outputs.Cluster, ""]
        Connections: !Ref DatabaseConnections
        EmulatorUrl: !Ref EmulatorUrl

Outputs:
  Page:
    Description: What users open, and the BENCHSIDE_URL of commands.
    Value: !GetAtt Edge.Outputs.Page
  UserPool:
    Condition: CreatesUsers
    Description: Where users are added.
    Value: !GetAtt SignIn.Outputs.UserPool
  ClientId:
    Condition: CreatesUsers
    Description: The page's client in that pool.
    Value: !GetAtt SignIn.Outputs.ClientId
  AlarmTopic:
    Description: The SNS topic that alarms go to.
    Value: !GetAtt Alarms.Outputs.Topic
  FunctionGroup:
    Description: The security group that a Postgres or Neo4j in the VPC must admit.
    Value: !GetAtt Network.Outputs.FunctionGroup
  OmicsRole:
    Description: The role of HealthOmics runs. Attach a policy to it for reference data in other buckets.
    Value: !GetAtt Grants.Outputs.OmicsRole
