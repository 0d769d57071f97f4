AWSTemplateFormatVersion: "2010-09-09"
Description: What several of Benchside's functions may do. A role can have ten such policies.

Parameters:
  Name: {Type: String}
  Bucket: {Type: String}
  Queue: {Type: String}
  SocketApi: {Type: String}
  DatabaseSecret: {Type: String}
  WesTokenSecret: {Type: String}

Conditions:
  HasWesToken: !Not [!Equals [!Ref WesTokenSecret, ""]]

Resources:
  MayLog:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [logs:CreateLogStream, logs:PutLogEvents]
            Resource: !Sub arn:${AWS::Partition}:logs:${AWS::Region}:${AWS::AccountId}:log-group:/benchside/${Name}/functions:*

  # Lambda requires these on every resource. They are denied to the function's own code.
  MayJoinNetwork:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action:
              - ec2:AssignPrivateIpAddresses
              - ec2:CreateNetworkInterface
              - ec2:DeleteNetworkInterface
              - ec2:DescribeNetworkInterfaces
              - ec2:DescribeSubnets
              - ec2:UnassignPrivateIpAddresses
            Resource: "*"
          - Effect: Deny
            Action: ec2:*
            Resource: "*"
            Condition: {ArnLike: {lambda:SourceFunctionArn: !Sub "arn:${AWS::Partition}:lambda:*:*:function:*"}}

  MayUseDatabase:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: secretsmanager:GetSecretValue
            Resource: !Ref DatabaseSecret

  MayNotify:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: sqs:SendMessage
            Resource: !Ref Queue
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
            Resource: !Sub arn:${AWS::Partition}:s3:::${Bucket}
          - Effect: Allow
            Action: s3:GetObject
            Resource: !Sub arn:${AWS::Partition}:s3:::${Bucket}/*
          - Effect: Allow
            Action: [s3:PutObject, s3:AbortMultipartUpload]
            Resource: !Sub arn:${AWS::Partition}:s3:::${Bucket}/threads/*

  MayStartJobs:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: batch:SubmitJob
            Resource:
              - !Sub arn:${AWS::Partition}:batch:${AWS::Region}:${AWS::AccountId}:job-queue/${Name}-services
              - !Sub arn:${AWS::Partition}:batch:${AWS::Region}:${AWS::AccountId}:job-definition/${Name}-services
              - !Sub arn:${AWS::Partition}:batch:${AWS::Region}:${AWS::AccountId}:job-definition/${Name}-services:*
              - !Sub arn:${AWS::Partition}:batch:${AWS::Region}:${AWS::AccountId}:job/*

  MayStartRuns:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: batch:SubmitJob
            Resource:
              - !Sub arn:${AWS::Partition}:batch:${AWS::Region}:${AWS::AccountId}:job-queue/${Name}-pipelines
              - !Sub arn:${AWS::Partition}:batch:${AWS::Region}:${AWS::AccountId}:job-definition/${Name}-pipelines
              - !Sub arn:${AWS::Partition}:batch:${AWS::Region}:${AWS::AccountId}:job-definition/${Name}-pipelines:*
              - !Sub arn:${AWS::Partition}:batch:${AWS::Region}:${AWS::AccountId}:job/*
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
              - !Sub arn:${AWS::Partition}:s3:::${Bucket}/datasets/*
              - !Sub arn:${AWS::Partition}:s3:::${Bucket}/threads/*/inputs/*
              - !Sub arn:${AWS::Partition}:s3:::${Bucket}/workflows/*
          - Effect: Allow
            Action: [s3:PutObject, s3:AbortMultipartUpload]
            Resource: !Sub arn:${AWS::Partition}:s3:::${Bucket}/jobs/*

  # And stop them.
  MayFollowJobs:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: s3:ListBucket  # Without it, a missing key is a 403.
            Resource: !Sub arn:${AWS::Partition}:s3:::${Bucket}
          - Effect: Allow
            Action: [s3:GetObject, s3:PutObject]
            Resource: !Sub arn:${AWS::Partition}:s3:::${Bucket}/launches/*
          - Effect: Allow
            Action: s3:GetObject
            Resource: !Sub arn:${AWS::Partition}:s3:::${Bucket}/jobs/*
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
              - !Sub arn:${AWS::Partition}:logs:${AWS::Region}:${AWS::AccountId}:log-group:/benchside/${Name}/jobs:*
              - !Sub arn:${AWS::Partition}:logs:${AWS::Region}:${AWS::AccountId}:log-group:/aws/omics/WorkflowLog:*
          - Effect: Allow
            Action: batch:TerminateJob
            Resource: !Sub arn:${AWS::Partition}:batch:${AWS::Region}:${AWS::AccountId}:job/*
          - Effect: Allow
            Action: omics:CancelRun
            Resource: !Sub arn:${AWS::Partition}:omics:${AWS::Region}:${AWS::AccountId}:run/*
          - !If
            - HasWesToken
            - {Effect: Allow, Action: "secretsmanager:GetSecretValue", Resource: !Ref WesTokenSecret}
            - !Ref AWS::NoValue

  MayForgetJobs:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: s3:DeleteObject
            Resource:
              - !Sub arn:${AWS::Partition}:s3:::${Bucket}/jobs/*
              - !Sub arn:${AWS::Partition}:s3:::${Bucket}/launches/*
          - Effect: Allow
            Action: omics:DeleteRun
            Resource: !Sub arn:${AWS::Partition}:omics:${AWS::Region}:${AWS::AccountId}:run/*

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
                Resource: !Sub arn:${AWS::Partition}:s3:::${Bucket}
              - Effect: Allow
                Action: [s3:GetObject, s3:PutObject, s3:AbortMultipartUpload]
                Resource: !Sub arn:${AWS::Partition}:s3:::${Bucket}/jobs/*
              - Effect: Allow
                Action: [logs:CreateLogGroup, logs:CreateLogStream, logs:DescribeLogStreams, logs:PutLogEvents]
                Resource: !Sub arn:${AWS::Partition}:logs:${AWS::Region}:${AWS::AccountId}:log-group:/aws/omics/WorkflowLog:*
              - Effect: Allow
                Action: [ecr:BatchCheckLayerAvailability, ecr:BatchGetImage, ecr:GetDownloadUrlForLayer]
                Resource: !Sub arn:${AWS::Partition}:ecr:${AWS::Region}:${AWS::AccountId}:repository/*

Outputs:
  MayLog: {Value: !Ref MayLog}
  MayJoinNetwork: {Value: !Ref MayJoinNetwork}
  MayUseDatabase: {Value: !Ref MayUseDatabase}
  MayNotify: {Value: !Ref MayNotify}
  MayUseFiles: {Value: !Ref MayUseFiles}
  MayStartJobs: {Value: !Ref MayStartJobs}
  MayStartRuns: {Value: !Ref MayStartRuns}
  MayFollowJobs: {Value: !Ref MayFollowJobs}
  MayForgetJobs: {Value: !Ref MayForgetJobs}
  OmicsRole: {Value: !GetAtt OmicsRole.Arn}
