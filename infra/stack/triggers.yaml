AWSTemplateFormatVersion: "2010-09-09"
Description: What calls Benchside's worker, feedback and sweeper functions.

Parameters:
  Name: {Type: String}
  Queue: {Type: String}
  Bus: {Type: String}
  LostEvents: {Type: String}
  LostEventsUrl: {Type: String}
  Threads: {Type: Number}
  Worker: {Type: String}
  Feedback: {Type: String}
  Sweeper: {Type: String}

Resources:
  WakeUps:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      EventSourceArn: !Ref Queue
      FunctionName: !Ref Worker
      BatchSize: 1
      FunctionResponseTypes: [ReportBatchItemFailures]
      ScalingConfig: {MaximumConcurrency: !Ref Threads}

  JobEvent:
    Type: AWS::Events::Rule
    Properties:
      EventBusName: !Ref Bus
      EventPattern:
        source: [benchside.jobs]
        detail-type: [Job State Change]
      Targets: [{Id: feedback, Arn: !Ref Feedback, DeadLetterConfig: {Arn: !Ref LostEvents}}]

  JobEventPermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref Feedback
      Action: lambda:InvokeFunction
      Principal: events.amazonaws.com
      SourceArn: !GetAtt JobEvent.Arn

  # AWS's own events are on the default bus.
  BatchEvent:
    Type: AWS::Events::Rule
    Properties:
      EventPattern:
        source: [aws.batch]
        detail-type: [Batch Job State Change]
        detail:
          jobQueue:
            - !Sub arn:${AWS::Partition}:batch:${AWS::Region}:${AWS::AccountId}:job-queue/${Name}-pipelines
            - !Sub arn:${AWS::Partition}:batch:${AWS::Region}:${AWS::AccountId}:job-queue/${Name}-services
          status: [STARTING, SUCCEEDED, FAILED]
      Targets: [{Id: feedback, Arn: !Ref Feedback, DeadLetterConfig: {Arn: !Ref LostEvents}}]

  BatchEventPermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref Feedback
      Action: lambda:InvokeFunction
      Principal: events.amazonaws.com
      SourceArn: !GetAtt BatchEvent.Arn

  OmicsEvent:
    Type: AWS::Events::Rule
    Properties:
      EventPattern:
        source: [aws.omics]
        detail-type: [Run Status Change]
      Targets: [{Id: feedback, Arn: !Ref Feedback, DeadLetterConfig: {Arn: !Ref LostEvents}}]

  OmicsEventPermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref Feedback
      Action: lambda:InvokeFunction
      Principal: events.amazonaws.com
      SourceArn: !GetAtt OmicsEvent.Arn

  EachMinute:
    Type: AWS::Events::Rule
    Properties:
      ScheduleExpression: rate(1 minute)
      Targets: [{Id: sweeper, Arn: !Ref Sweeper, DeadLetterConfig: {Arn: !Ref LostEvents}}]

  EachMinutePermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref Sweeper
      Action: lambda:InvokeFunction
      Principal: events.amazonaws.com
      SourceArn: !GetAtt EachMinute.Arn

  FeedbackRetries:
    Type: AWS::Lambda::EventInvokeConfig
    Properties:
      FunctionName: !Select [6, !Split [":", !Ref Feedback]]
      Qualifier: $LATEST
      MaximumRetryAttempts: 2
      MaximumEventAgeInSeconds: 3600
      DestinationConfig: {OnFailure: {Destination: !Ref LostEvents}}

  # The next sweep is the retry, so a failed one is not kept. An alarm says when none succeeds.
  SweeperRetries:
    Type: AWS::Lambda::EventInvokeConfig
    Properties:
      FunctionName: !Select [6, !Split [":", !Ref Sweeper]]
      Qualifier: $LATEST
      MaximumRetryAttempts: 0
      MaximumEventAgeInSeconds: 60

  LostEventsPolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref LostEventsUrl]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: events.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !Ref LostEvents
            Condition:
              ArnEquals:
                aws:SourceArn: [!GetAtt JobEvent.Arn, !GetAtt BatchEvent.Arn, !GetAtt OmicsEvent.Arn, !GetAtt EachMinute.Arn]
