AWSTemplateFormatVersion: "2010-09-09"
Description: Where Benchside's files, wake-ups, events and logs wait.

Parameters:
  Name: {Type: String}
  Unique: {Type: String}
  Page: {Type: String}
  LogDays: {Type: Number}

Resources:
  Bucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BucketName: !Sub benchside-${Unique}
      BucketEncryption:
        ServerSideEncryptionConfiguration: [{ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}}]
      PublicAccessBlockConfiguration:
        {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
      CorsConfiguration:
        CorsRules:
          - {AllowedOrigins: [!Ref Page], AllowedMethods: [GET, PUT], AllowedHeaders: ["*"], MaxAge: 3600}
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

  Queue:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: !Sub ${Name}-wake-ups.fifo
      FifoQueue: true
      SqsManagedSseEnabled: true
      # Lambda requires at least the worker's timeout. The worker's heartbeat shortens it for each message.
      VisibilityTimeout: 900
      RedrivePolicy: {deadLetterTargetArn: !GetAtt LostWakeUps.Arn, maxReceiveCount: 8}

  LostWakeUps:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: !Sub ${Name}-lost-wake-ups.fifo
      FifoQueue: true
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600

  # What a rule could not deliver, or `feedback` could not take.
  LostEvents:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: !Sub ${Name}-lost-events
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600

  Bus:
    Type: AWS::Events::EventBus
    Properties:
      Name: !Sub ${Name}-jobs

  FunctionLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /benchside/${Name}/functions
      RetentionInDays: !Ref LogDays

Outputs:
  Bucket: {Value: !Ref Bucket}
  Queue: {Value: !GetAtt Queue.Arn}
  QueueUrl: {Value: !Ref Queue}
  QueueName: {Value: !GetAtt Queue.QueueName}
  LostWakeUpsName: {Value: !GetAtt LostWakeUps.QueueName}
  LostEvents: {Value: !GetAtt LostEvents.Arn}
  LostEventsUrl: {Value: !Ref LostEvents}
  LostEventsName: {Value: !GetAtt LostEvents.QueueName}
  Bus: {Value: !Ref Bus}
  FunctionLogs: {Value: !Ref FunctionLogs}
