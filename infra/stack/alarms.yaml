AWSTemplateFormatVersion: "2010-09-09"
Description: Benchside's alarms and dashboard. docs/aws.md says what to do about each.

Parameters:
  Name: {Type: String}
  AlarmEmail: {Type: String}
  HttpApi: {Type: String}
  SocketApi: {Type: String}
  QueueName: {Type: String}
  LostWakeUpsName: {Type: String}
  LostEventsName: {Type: String}
  Cluster: {Type: String}
  Connections: {Type: Number}
  EmulatorUrl: {Type: String}

Conditions:
  OnAws: !Equals [!Ref EmulatorUrl, ""]  # ministack has no metric math.
  HasEmail: !Not [!Equals [!Ref AlarmEmail, ""]]
  HasCluster: !Not [!Equals [!Ref Cluster, ""]]

Resources:
  # CloudWatch cannot publish to a topic that is encrypted with AWS's own key.
  Key:
    Type: AWS::KMS::Key
    Properties:
      Description: !Sub Encrypts the alarms of ${Name}
      EnableKeyRotation: true
      KeyPolicy:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {AWS: !Sub "arn:${AWS::Partition}:iam::${AWS::AccountId}:root"}
            Action: kms:*
            Resource: "*"
          - Effect: Allow
            Principal: {Service: cloudwatch.amazonaws.com}
            Action: [kms:Decrypt, kms:GenerateDataKey*]
            Resource: "*"

  Topic:
    Type: AWS::SNS::Topic
    Properties: {KmsMasterKeyId: !Ref Key}

  Email:
    Type: AWS::SNS::Subscription
    Condition: HasEmail
    Properties: {TopicArn: !Ref Topic, Protocol: email, Endpoint: !Ref AlarmEmail}

  LostWakeUps:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${Name}-lost-wake-ups
      AlarmDescription: A worker failed 8 times on one wake-up.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !Ref LostWakeUpsName}]
      Statistic: Maximum
      Period: 300
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  LostEvents:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${Name}-lost-events
      AlarmDescription: An event did not reach its function, or failed there 3 times.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !Ref LostEventsName}]
      Statistic: Maximum
      Period: 300
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  SlowAnswers:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${Name}-slow-answers
      AlarmDescription: A wake-up has waited for longer than a worker may run.
      Namespace: AWS/SQS
      MetricName: ApproximateAgeOfOldestMessage
      Dimensions: [{Name: QueueName, Value: !Ref QueueName}]
      Statistic: Maximum
      Period: 300
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1000
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  NoSweeps:
    Type: AWS::CloudWatch::Alarm
    Condition: OnAws
    Properties:
      AlarmName: !Sub ${Name}-no-sweeps
      AlarmDescription: No sweep has succeeded for 15 minutes.
      Metrics:
        - {Id: total, Expression: calls - errors}
        - Id: calls
          ReturnData: false
          MetricStat:
            Metric: {Namespace: AWS/Lambda, MetricName: Invocations, Dimensions: [{Name: FunctionName, Value: !Sub "${Name}-sweeper"}]}
            Period: 300
            Stat: Sum
        - Id: errors
          ReturnData: false
          MetricStat:
            Metric: {Namespace: AWS/Lambda, MetricName: Errors, Dimensions: [{Name: FunctionName, Value: !Sub "${Name}-sweeper"}]}
            Period: 300
            Stat: Sum
      ComparisonOperator: LessThanThreshold
      Threshold: 1
      EvaluationPeriods: 3
      TreatMissingData: breaching
      AlarmActions: [!Ref Topic]

  # The authorizer's refusals are errors to Lambda, so its own count of failures is used.
  Failures:
    Type: AWS::CloudWatch::Alarm
    Condition: OnAws
    Properties:
      AlarmName: !Sub ${Name}-failures
      AlarmDescription: Functions or the HTTP API have kept failing for 10 minutes.
      Metrics:
        - {Id: total, Expression: SUM(METRICS())}
        - Id: connect
          ReturnData: false
          MetricStat:
            Metric: {Namespace: AWS/Lambda, MetricName: Errors, Dimensions: [{Name: FunctionName, Value: !Sub "${Name}-connect"}]}
            Period: 300
            Stat: Sum
        - Id: message
          ReturnData: false
          MetricStat:
            Metric: {Namespace: AWS/Lambda, MetricName: Errors, Dimensions: [{Name: FunctionName, Value: !Sub "${Name}-message"}]}
            Period: 300
            Stat: Sum
        - Id: worker
          ReturnData: false
          MetricStat:
            Metric: {Namespace: AWS/Lambda, MetricName: Errors, Dimensions: [{Name: FunctionName, Value: !Sub "${Name}-worker"}]}
            Period: 300
            Stat: Sum
        - Id: compute
          ReturnData: false
          MetricStat:
            Metric: {Namespace: AWS/Lambda, MetricName: Errors, Dimensions: [{Name: FunctionName, Value: !Sub "${Name}-compute"}]}
            Period: 300
            Stat: Sum
        - Id: authorizer
          ReturnData: false
          MetricStat:
            Metric: {Namespace: Benchside, MetricName: Failed, Dimensions: [{Name: service, Value: authorizer}]}
            Period: 300
            Stat: Sum
        - Id: api
          ReturnData: false
          MetricStat:
            Metric: {Namespace: AWS/ApiGateway, MetricName: 5xx, Dimensions: [{Name: ApiId, Value: !Ref HttpApi}]}
            Period: 300
            Stat: Sum
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 3
      EvaluationPeriods: 2
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  Throttles:
    Type: AWS::CloudWatch::Alarm
    Condition: OnAws
    Properties:
      AlarmName: !Sub ${Name}-throttles
      AlarmDescription: Users have kept meeting the caps that protect the database for 10 minutes.
      Metrics:
        - {Id: total, Expression: SUM(METRICS())}
        - Id: connect
          ReturnData: false
          MetricStat:
            Metric: {Namespace: AWS/Lambda, MetricName: Throttles, Dimensions: [{Name: FunctionName, Value: !Sub "${Name}-connect"}]}
            Period: 300
            Stat: Sum
        - Id: message
          ReturnData: false
          MetricStat:
            Metric: {Namespace: AWS/Lambda, MetricName: Throttles, Dimensions: [{Name: FunctionName, Value: !Sub "${Name}-message"}]}
            Period: 300
            Stat: Sum
        - Id: api
          ReturnData: false
          MetricStat:
            Metric: {Namespace: AWS/Lambda, MetricName: Throttles, Dimensions: [{Name: FunctionName, Value: !Sub "${Name}-api"}]}
            Period: 300
            Stat: Sum
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 10
      EvaluationPeriods: 2
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  DatabaseBusy:
    Type: AWS::CloudWatch::Alarm
    Condition: HasCluster
    Properties:
      AlarmName: !Sub ${Name}-database-busy
      AlarmDescription: The database has been near its greatest capacity for 30 minutes.
      Namespace: AWS/RDS
      MetricName: ACUUtilization
      Dimensions: [{Name: DBClusterIdentifier, Value: !Ref Cluster}]
      Statistic: Average
      Period: 300
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 90
      EvaluationPeriods: 6
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Properties:
      DashboardName: !Sub ${Name}-${AWS::Region}
      DashboardBody: !Sub
        - |
          {"widgets": [
            {"type": "metric", "width": 8, "properties": {"title": "Workers at once",
              "region": "${AWS::Region}", "stat": "Maximum", "metrics": [
                ["AWS/Lambda", "ConcurrentExecutions", "FunctionName", "${Name}-worker"]]}},
            {"type": "metric", "width": 8, "properties": {"title": "Duration, 95th percentile",
              "region": "${AWS::Region}", "stat": "p95", "metrics": [
                ["AWS/Lambda", "Duration", "FunctionName", "${Name}-message"],
                ["AWS/Lambda", "Duration", "FunctionName", "${Name}-api"],
                ["AWS/Lambda", "Duration", "FunctionName", "${Name}-worker"],
                ["AWS/Lambda", "Duration", "FunctionName", "${Name}-compute"]]}},
            {"type": "metric", "width": 8, "properties": {"title": "Oldest wake-up",
              "region": "${AWS::Region}", "stat": "Maximum", "metrics": [
                ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${QueueName}"]]}},
            {"type": "metric", "width": 8, "properties": {"title": "Errors",
              "region": "${AWS::Region}", "stat": "Sum", "metrics": [
                ["AWS/Lambda", "Errors", "FunctionName", "${Name}-connect"],
                ["AWS/Lambda", "Errors", "FunctionName", "${Name}-message"],
                ["AWS/Lambda", "Errors", "FunctionName", "${Name}-api"],
                ["AWS/Lambda", "Errors", "FunctionName", "${Name}-worker"],
                ["AWS/Lambda", "Errors", "FunctionName", "${Name}-feedback"],
                ["AWS/Lambda", "Errors", "FunctionName", "${Name}-sweeper"],
                ["AWS/Lambda", "Errors", "FunctionName", "${Name}-compute"]]}},
            {"type": "metric", "width": 8, "properties": {"title": "Throttles",
              "region": "${AWS::Region}", "stat": "Sum", "metrics": [
                ["AWS/Lambda", "Throttles", "FunctionName", "${Name}-connect"],
                ["AWS/Lambda", "Throttles", "FunctionName", "${Name}-message"],
                ["AWS/Lambda", "Throttles", "FunctionName", "${Name}-api"],
                ["AWS/Lambda", "Throttles", "FunctionName", "${Name}-worker"]]}},
            {"type": "metric", "width": 8, "properties": {"title": "Dead letters",
              "region": "${AWS::Region}", "stat": "Maximum", "metrics": [
                ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${LostWakeUpsName}"],
                ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${LostEventsName}"]]}},
            {"type": "metric", "width": 8, "properties": {"title": "Traffic",
              "region": "${AWS::Region}", "stat": "Sum", "metrics": [
                ["AWS/ApiGateway", "ConnectCount", "ApiId", "${SocketApi}"],
                ["AWS/ApiGateway", "MessageCount", "ApiId", "${SocketApi}"],
                ["AWS/ApiGateway", "Count", "ApiId", "${HttpApi}"],
                ["AWS/ApiGateway", "5xx", "ApiId", "${HttpApi}"]]}},
            {"type": "metric", "width": 8, "properties": {"title": "Aurora's connections, of ${Connections}",
              "region": "${AWS::Region}", "stat": "Maximum", "metrics": [
                ["AWS/RDS", "DatabaseConnections", "DBClusterIdentifier", "${Database}"]]}},
            {"type": "metric", "width": 8, "properties": {"title": "Aurora's capacity in ACUs",
              "region": "${AWS::Region}", "stat": "Average", "metrics": [
                ["AWS/RDS", "ServerlessDatabaseCapacity", "DBClusterIdentifier", "${Database}"]]}}]}
        - Database: !If [HasCluster, !Ref Cluster, none]

Outputs:
  Topic: {Value: !Ref Topic}
