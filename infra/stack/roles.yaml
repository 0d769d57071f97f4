AWSTemplateFormatVersion: "2010-09-09"
Description: A role for each of Benchside's functions.

Parameters:
  Name: {Type: String}
  Bucket: {Type: String}
  Queue: {Type: String}
  LostEvents: {Type: String}
  SocketApi: {Type: String}
  PageBucket: {Type: String}
  AgentsSecret: {Type: String}
  ModelKeySecret: {Type: String}
  Neo4jPasswordSecret: {Type: String}
  WebhookSecret: {Type: String}
  MayLog: {Type: String}
  MayJoinNetwork: {Type: String}
  MayUseDatabase: {Type: String}
  MayNotify: {Type: String}
  MayUseFiles: {Type: String}
  MayStartJobs: {Type: String}
  MayStartRuns: {Type: String}
  MayFollowJobs: {Type: String}
  MayForgetJobs: {Type: String}

Conditions:
  HasAgentsSecret: !Not [!Equals [!Ref AgentsSecret, ""]]
  HasModelKey: !Not [!Equals [!Ref ModelKeySecret, ""]]
  HasNeo4jPassword: !Not [!Equals [!Ref Neo4jPasswordSecret, ""]]
  HasWebhook: !Not [!Equals [!Ref WebhookSecret, ""]]

Resources:
  Authorizer:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref MayLog, !Ref MayJoinNetwork]

  Connect:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref MayLog, !Ref MayJoinNetwork, !Ref MayUseDatabase]

  Disconnect:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref MayLog, !Ref MayJoinNetwork, !Ref MayUseDatabase]

  Message:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref MayLog, !Ref MayJoinNetwork, !Ref MayUseDatabase, !Ref MayNotify, !Ref MayFollowJobs]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: execute-api:ManageConnections
                Resource: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${SocketApi}/live/DELETE/@connections/*
              - Effect: Allow
                Action: s3:GetObject  # For the size of a file that a message attaches.
                Resource: !Sub arn:${AWS::Partition}:s3:::${Bucket}/uploads/*

  Api:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns:
        - !Ref MayLog
        - !Ref MayJoinNetwork
        - !Ref MayUseDatabase
        - !Ref MayNotify
        - !Ref MayUseFiles
        - !Ref MayStartJobs
        - !Ref MayFollowJobs
        - !Ref MayForgetJobs
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: batch:SubmitJob
                Resource:
                  - !Sub arn:${AWS::Partition}:batch:${AWS::Region}:${AWS::AccountId}:job-definition/${Name}-loader
                  - !Sub arn:${AWS::Partition}:batch:${AWS::Region}:${AWS::AccountId}:job-definition/${Name}-loader:*
              - Effect: Allow
                Action: s3:PutObject
                Resource: !Sub arn:${AWS::Partition}:s3:::${Bucket}/uploads/*
              - Effect: Allow
                Action: [s3:PutObject, s3:AbortMultipartUpload]
                Resource: !Sub arn:${AWS::Partition}:s3:::${Bucket}/atlases/*
              - Effect: Allow
                Action: s3:DeleteObject
                Resource:
                  - !Sub arn:${AWS::Partition}:s3:::${Bucket}/threads/*
                  - !Sub arn:${AWS::Partition}:s3:::${Bucket}/uploads/*

  Worker:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns:
        - !Ref MayLog
        - !Ref MayJoinNetwork
        - !Ref MayUseDatabase
        - !Ref MayNotify
        - !Ref MayUseFiles
        - !Ref MayStartJobs
        - !Ref MayStartRuns
        - !Ref MayFollowJobs
        - !Ref MayForgetJobs
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes, sqs:ChangeMessageVisibility]
                Resource: !Ref Queue
              - Effect: Allow
                Action: s3:PutObject
                Resource: !Sub arn:${AWS::Partition}:s3:::${Bucket}/workflows/*
              - Effect: Allow
                Action: s3:DeleteObject  # What a step stored just after its thread was deleted.
                Resource: !Sub arn:${AWS::Partition}:s3:::${Bucket}/threads/*
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${Name}-compute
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

  Feedback:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref MayLog, !Ref MayJoinNetwork, !Ref MayUseDatabase, !Ref MayNotify, !Ref MayFollowJobs]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: sqs:SendMessage  # Lambda's, for an event that failed.
                Resource: !Ref LostEvents

  Sweeper:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns:
        - !Ref MayLog
        - !Ref MayJoinNetwork
        - !Ref MayUseDatabase
        - !Ref MayNotify
        - !Ref MayStartRuns
        - !Ref MayFollowJobs
        - !Ref MayForgetJobs
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: s3:DeleteObject  # The exports of an atlas's old versions, and unfinished uploads.
                Resource:
                  - !Sub arn:${AWS::Partition}:s3:::${Bucket}/atlases/*
                  - !Sub arn:${AWS::Partition}:s3:::${Bucket}/uploads/*
              - Effect: Allow
                Action: execute-api:ManageConnections  # Sockets that have outlived their tokens.
                Resource: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${SocketApi}/live/DELETE/@connections/*
              - !If
                - HasAgentsSecret
                - {Effect: Allow, Action: "secretsmanager:GetSecretValue", Resource: !Ref AgentsSecret}
                - !Ref AWS::NoValue
              - !If
                - HasWebhook
                - {Effect: Allow, Action: "secretsmanager:GetSecretValue", Resource: !Ref WebhookSecret}
                - !Ref AWS::NoValue

  Compute:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref MayLog]

  Migrate:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref MayLog, !Ref MayJoinNetwork, !Ref MayUseDatabase]

  Provision:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref MayLog]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: s3:ListBucket
                Resource: !Sub arn:${AWS::Partition}:s3:::${PageBucket}
              - Effect: Allow
                Action: [s3:PutObject, s3:DeleteObject]
                Resource: !Sub arn:${AWS::Partition}:s3:::${PageBucket}/*
              - Effect: Allow
                Action: lambda:GetFunction
                Resource:
                  - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${Name}-compute
                  - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${Name}-compute:*
              - Effect: Allow
                Action: [apigateway:GET, apigateway:PATCH]
                Resource: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}::/account
              - Effect: Allow
                Action: iam:PassRole
                Resource: !GetAtt GatewayLogging.Arn

  # API Gateway's, if the region has none. It outlives the stack, since other APIs may have come to log through it.
  GatewayLogging:
    Type: AWS::IAM::Role
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: apigateway.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns:
        - !Sub arn:${AWS::Partition}:iam::aws:policy/service-role/AmazonAPIGatewayPushToCloudWatchLogs

Outputs:
  Authorizer: {Value: !GetAtt Authorizer.Arn}
  Connect: {Value: !GetAtt Connect.Arn}
  Disconnect: {Value: !GetAtt Disconnect.Arn}
  Message: {Value: !GetAtt Message.Arn}
  Api: {Value: !GetAtt Api.Arn}
  Worker: {Value: !GetAtt Worker.Arn}
  Feedback: {Value: !GetAtt Feedback.Arn}
  Sweeper: {Value: !GetAtt Sweeper.Arn}
  Compute: {Value: !GetAtt Compute.Arn}
  Migrate: {Value: !GetAtt Migrate.Arn}
  Provision: {Value: !GetAtt Provision.Arn}
  GatewayLogging: {Value: !GetAtt GatewayLogging.Arn}
