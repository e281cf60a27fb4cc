AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Shunt, background jobs on Lambda whose failures explain themselves.

Metadata:
  Shunt:
    # What `shunt dev` uses in place of the defaults below.
    LocalParameters:
      Timings: short

Parameters:
  Mode:
    Type: String
    Default: remote
    AllowedValues: [remote, in-process]
    Description: With remote the invoker calls the worker function. With in-process it runs the trains itself.
  MaxConcurrency:
    Type: Number
    Default: 20
    MinValue: 2
    MaxValue: 1000
    Description: The most batches that run at once. Each holds up to BatchSize jobs.
  BatchSize:
    Type: Number
    Default: 10
    MinValue: 1
    MaxValue: 10
    Description: The most jobs that one invocation of the invoker runs at once.
  WorkerTimeout:
    Type: Number
    Default: 60
    MinValue: 3
    Description: Seconds that the worker has. A train gets 2 s less.
  InvokerTimeout:
    Type: Number
    Default: 75
    MinValue: 13
    Description: Seconds that the invoker has. At least 10 more than the longest worker timeout.
  VisibilityTimeout:
    Type: Number
    Default: 450
    MinValue: 13
    MaxValue: 43200
    Description: Seconds until the messages of a crashed invoker return. At least InvokerTimeout; AWS advises six times that.
  MaxReceives:
    Type: Number
    Default: 20
    MinValue: 2
    MaxValue: 500
    Description: Deliveries of a message before SQS redrives it. Retries use at most half; the rest ride out an outage.
  ReleaseRate:
    Type: Number
    Default: 100
    MinValue: 1
    MaxValue: 100000
    Description: Parked jobs that return to the queue per second, from their waits and from each pause or circuit.
  RetentionDays:
    Type: Number
    Default: 14
    MinValue: 1
    MaxValue: 36500
    Description: Days that a finished job is kept, and so how long its id stops a duplicate. Dead jobs are kept for ever.
  LogRetentionDays:
    Type: Number
    Default: 30
    AllowedValues: [1, 3, 5, 7, 14, 30, 60, 90, 180, 365, 731]
    Description: Days that the functions' logs are kept.
  QueueTrain:
    Type: String
    Default: ""
    AllowedPattern: "[^,;]*"
    Description: Binds the job queue to this train, so that each body is its input. Empty, bodies are job messages.
  QueueEnvelope:
    Type: String
    Default: plain
    AllowedValues: [plain, sns, eventbridge]
    Description: What is wrapped around the input when QueueTrain is set.
  AlarmTopicArn:
    Type: String
    Default: ""
    AllowedPattern: "(arn:[a-z-]+:sns:.+)?"
    ConstraintDescription: must be empty, or the ARN of an SNS topic
    Description: An SNS topic in this region for the alarms to notify. Empty, they only change state.
  AlarmQueueAge:
    Type: Number
    Default: 3600
    MinValue: 60
    Description: Seconds that a message may have been in the job queue before an alarm.
  AlarmQueueDepth:
    Type: Number
    Default: 10000
    MinValue: 1
    Description: Messages that may wait in the job queue before an alarm.
  Timings:
    Type: String
    Default: standard
    AllowedValues: [standard, short]
    Description: Short cuts graces and intervals to seconds. It is for the local stack, where all functions share one clock.

# CloudFormation checks these before it changes anything. The local stack does not read them.
Rules:
  StandardTimings:
    Assertions:
      - Assert: !Equals [!Ref Timings, standard]
        AssertDescription: Short timings leave no room for clock skew, and are only for the local stack.
  EnvelopeNeedsTrain:
    RuleCondition: !Equals [!Ref QueueTrain, ""]
    Assertions:
      - Assert: !Equals [!Ref QueueEnvelope, plain]
        AssertDescription: QueueEnvelope has no effect without QueueTrain.

Conditions:
  QueueIsBound: !Not [!Equals [!Ref QueueTrain, ""]]
  QueueTakesJobMessages: !Equals [!Ref QueueTrain, ""]
  HasAlarmTopic: !Not [!Equals [!Ref AlarmTopicArn, ""]]

Globals:
  Function:
    CodeUri: .
    Handler: bootstrap
    Runtime: provided.al2023
    Architectures: [arm64]
    MemorySize: 512
    LoggingConfig:
      LogFormat: JSON
      ApplicationLogLevel: INFO
      SystemLogLevel: WARN
      LogGroup: !Ref Logs
    Environment:
      Variables:
        SHUNT_STACK: !Ref AWS::StackName
        SHUNT_TABLE: !Ref Table
        SHUNT_QUEUE_URL: !Ref JobQueue
        SHUNT_DLQ_URL: !Ref DeadLetterQueue
        SHUNT_RETENTION_DAYS: !Ref RetentionDays
        SHUNT_TIMINGS: !Ref Timings
        # Empty on AWS. Declared because `sam local` overrides only declared variables.
        AWS_ENDPOINT_URL: ""
        # Below 1,769 MB a function has less than one core. Raise these two with MemorySize.
        GOMAXPROCS: "1"
        GOMEMLIMIT: 400MiB
        GOGC: "200"

Resources:
  # ---------------------------------------------------------------- Storage

  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      SSESpecification: {SSEEnabled: true}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}
      TimeToLiveSpecification: {AttributeName: expires, Enabled: true}
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
        - {AttributeName: listKey, AttributeType: S}
        - {AttributeName: listAt, AttributeType: S}
        - {AttributeName: dueKey, AttributeType: S}
        - {AttributeName: dueAt, AttributeType: S}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
        - {AttributeName: sk, KeyType: RANGE}
      GlobalSecondaryIndexes:
        - IndexName: list
          KeySchema:
            - {AttributeName: listKey, KeyType: HASH}
            - {AttributeName: listAt, KeyType: RANGE}
          Projection: {ProjectionType: INCLUDE, NonKeyAttributes: [doc, format]}
        - IndexName: due
          KeySchema:
            - {AttributeName: dueKey, KeyType: HASH}
            - {AttributeName: dueAt, KeyType: RANGE}
          Projection: {ProjectionType: KEYS_ONLY}

  JobQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      MaximumMessageSize: 1048576
      MessageRetentionPeriod: 1209600
      VisibilityTimeout: !Ref VisibilityTimeout
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt RedriveQueue.Arn
        maxReceiveCount: !Ref MaxReceives

  # SQS's redrive cannot stamp a message, so it moves it here, and DeadLetterFunction does.
  RedriveQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      MaximumMessageSize: 1048576
      MessageRetentionPeriod: 1209600
      VisibilityTimeout: 180
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt DeadLetterQueue.Arn
        # The count carries on from the job queue, so this is the highest that SQS allows.
        maxReceiveCount: 1000

  DeadLetterQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      MaximumMessageSize: 1048576
      MessageRetentionPeriod: 1209600

  Logs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  # ---------------------------------------------------------------- Functions

  WorkerFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Description: Runs trains and classifies their failures.
      Timeout: !Ref WorkerTimeout
      Policies:
        - !Ref LogPolicy
        - Statement:
            - Sid: HeartbeatsAndCheckpoints
              Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:PutItem]
              Resource: !GetAtt Table.Arn

  InvokerFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Description: Claims jobs, runs them, records each result and retries by class.
      Timeout: !Ref InvokerTimeout
      Environment:
        Variables:
          SHUNT_MODE: !Ref Mode
          SHUNT_WORKER: !Ref WorkerFunction
          SHUNT_WORKER_TIMEOUT: !Ref WorkerTimeout
          SHUNT_INVOKER_TIMEOUT: !Ref InvokerTimeout
          SHUNT_MAX_RECEIVES: !Ref MaxReceives
          SHUNT_BINDINGS: !If [QueueIsBound, !Sub "${JobQueue.QueueName}=${QueueTrain},${QueueEnvelope}", ""]
      Policies:
        - !Ref LogPolicy
        - !Ref EnginePolicy
        - Statement:
            - Effect: Allow
              Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:ChangeMessageVisibility, sqs:GetQueueAttributes]
              Resource: !GetAtt JobQueue.Arn
            - Effect: Allow
              Action: lambda:InvokeFunction
              Resource: !GetAtt WorkerFunction.Arn

  # A mapping of its own, because SAM's SQS event would grant access to every queue in the account.
  InvokerMapping:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      FunctionName: !Ref InvokerFunction
      EventSourceArn: !GetAtt JobQueue.Arn
      BatchSize: !Ref BatchSize
      FunctionResponseTypes: [ReportBatchItemFailures]
      ScalingConfig: {MaximumConcurrency: !Ref MaxConcurrency}

  DeadLetterFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Description: Stamps the messages that SQS redrove.
      Timeout: 30
      Environment:
        Variables:
          SHUNT_BINDINGS: !If [QueueIsBound, !Sub "${JobQueue.QueueName}=${QueueTrain},${QueueEnvelope}", ""]
      Policies:
        - !Ref LogPolicy
        - !Ref EnginePolicy
        - Statement:
            - Effect: Allow
              Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:ChangeMessageVisibility, sqs:GetQueueAttributes]
              Resource: !GetAtt RedriveQueue.Arn

  DeadLetterMapping:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      FunctionName: !Ref DeadLetterFunction
      EventSourceArn: !GetAtt RedriveQueue.Arn
      BatchSize: 10
      FunctionResponseTypes: [ReportBatchItemFailures]
      ScalingConfig: {MaximumConcurrency: 2}

  ReaperFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Description: Recovers expired leases, releases parked jobs and finishes work left half done.
      Timeout: 55
      Environment:
        Variables:
          SHUNT_RELEASE_RATE: !Ref ReleaseRate
      Events:
        EveryMinute:
          Type: ScheduleV2
          Properties:
            ScheduleExpression: rate(1 minute)
            # SAM's own name for it would be the same in every stack, and a second stack would fail.
            OmitName: true
      Policies:
        - !Ref LogPolicy
        - !Ref EnginePolicy
        - Statement:
            - Sid: ClearLettersOfRequeuedJobs
              Effect: Allow
              Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:ChangeMessageVisibility]
              Resource: !GetAtt DeadLetterQueue.Arn

  # What any function needs that may settle a job, or finish settling one.
  EnginePolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [dynamodb:GetItem, dynamodb:PutItem, dynamodb:UpdateItem, dynamodb:Query]
            Resource: [!GetAtt Table.Arn, !Sub "${Table.Arn}/index/due"]
          - Effect: Allow
            Action: sqs:SendMessage
            Resource: [!GetAtt JobQueue.Arn, !GetAtt DeadLetterQueue.Arn]
          - Sid: AnswerTaskTokensOfAnyWorkflow
            Effect: Allow
            Action: [states:SendTaskSuccess, states:SendTaskFailure]
            Resource: "*"

  # Lambda delivers logs late. Without this it would make the group again, with no retention, after the stack is deleted.
  LogPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Action: logs:CreateLogGroup
            Resource: "*"

  # ---------------------------------------------------------------- A sample workflow, which nothing else needs

  # Its input is a job message, with "via" to choose the way: {"via": "queue", "train": "drill", "input": {}}
  SampleWorkflow:
    Type: AWS::Serverless::StateMachine
    Condition: QueueTakesJobMessages
    Properties:
      Policies:
        - Statement:
            - Effect: Allow
              Action: lambda:InvokeFunction
              Resource: [!GetAtt WorkerFunction.Arn, !GetAtt InvokerFunction.Arn]
            - Effect: Allow
              Action: sqs:SendMessage
              Resource: !GetAtt JobQueue.Arn
      Definition:
        Comment: Runs one job, in any of the three ways.
        StartAt: Via
        States:
          Via:
            Type: Choice
            Choices:
              - {Variable: $.via, IsPresent: false, Next: Invoker}
              - {Variable: $.via, StringEquals: worker, Next: Worker}
              - {Variable: $.via, StringEquals: invoker, Next: Invoker}
              - {Variable: $.via, StringEquals: queue, Next: Queue}
            Default: UnknownWay

          # Nothing is recorded, so only an error that says how the attempt ended is retried.
          Worker:
            Type: Task
            Resource: !Sub arn:${AWS::Partition}:states:::lambda:invoke
            Parameters:
              FunctionName: !GetAtt WorkerFunction.Arn
              Payload:
                id.$: States.Format('{}/{}', $$.Execution.Id, $$.State.Name)
                train.$: $.train
                input.$: $.input
            OutputPath: $.Payload
            Retry:
              - {ErrorEquals: [Shunt.Transient, Lambda.TooManyRequestsException], MaxAttempts: 3}
            Catch:
              - {ErrorEquals: [Shunt.Conflict], ResultPath: $.conflict, Next: Conflicted}
              - {ErrorEquals: [Shunt.Permanent], ResultPath: $.rejection, Next: Rejected}
            End: true

          # Each attempt is recorded under the id, so even a lost answer can be retried: a success is replayed.
          Invoker:
            Type: Task
            Resource: !Sub arn:${AWS::Partition}:states:::lambda:invoke
            Parameters:
              FunctionName: !GetAtt InvokerFunction.Arn
              Payload:
                id.$: States.Format('{}/{}', $$.Execution.Id, $$.State.Name)
                train.$: $.train
                input.$: $.input
            OutputPath: $.Payload
            Retry:
              - ErrorEquals:
                  - Shunt.Transient
                  - Lambda.TooManyRequestsException
                  - Lambda.ServiceException
                  - Lambda.SdkClientException
                  - Lambda.Unknown
                  - Sandbox.Timedout
                MaxAttempts: 7
            Catch:
              - {ErrorEquals: [Shunt.Conflict], ResultPath: $.conflict, Next: Conflicted}
              - {ErrorEquals: [Shunt.Permanent], ResultPath: $.rejection, Next: Rejected}
            End: true

          # Shunt owns the retries. A job that dies fails the task with Shunt.<reason>.
          Queue:
            Type: Task
            Resource: !Sub arn:${AWS::Partition}:states:::sqs:sendMessage.waitForTaskToken
            Parameters:
              QueueUrl: !Ref JobQueue
              MessageBody:
                id.$: States.Format('{}/{}', $$.Execution.Id, $$.State.Name)
                train.$: $.train
                input.$: $.input
                taskToken.$: $$.Task.Token
            TimeoutSeconds: 90000 # a job's default lifetime, and an hour
            End: true

          Conflicted:
            Type: Pass
            Comment: A real workflow would read the latest state here, and decide again.
            End: true
          Rejected:
            Type: Pass
            Comment: A real workflow would undo its earlier steps here.
            End: true
          UnknownWay:
            Type: Fail
            Error: UnknownWay
            Cause: via must be worker, invoker or queue

  # ---------------------------------------------------------------- Monitoring

  DeathsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Jobs have died. `shunt stats --since 1h` says why.
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], !Ref AWS::NoValue]
      Namespace: Shunt
      MetricName: Deaths
      Dimensions: [{Name: Stack, Value: !Ref "AWS::StackName"}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching

  DeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The dead-letter queue has not been empty for an hour. Requeue or discard its jobs.
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], !Ref AWS::NoValue]
      Metrics:
        # The reaper hides letters while it sweeps, so the hidden ones count too.
        - {Id: letters, Expression: visible + hidden, Label: Dead letters}
        - Id: visible
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Maximum
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateNumberOfMessagesVisible
              Dimensions: [{Name: QueueName, Value: !GetAtt DeadLetterQueue.QueueName}]
        - Id: hidden
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Maximum
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateNumberOfMessagesNotVisible
              Dimensions: [{Name: QueueName, Value: !GetAtt DeadLetterQueue.QueueName}]
      EvaluationPeriods: 12
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching

  OldQueueAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Jobs wait too long. Look for errors and throttles of the invoker.
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], !Ref AWS::NoValue]
      Namespace: AWS/SQS
      MetricName: ApproximateAgeOfOldestMessage
      Dimensions: [{Name: QueueName, Value: !GetAtt JobQueue.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: !Ref AlarmQueueAge
      TreatMissingData: notBreaching

  SwollenQueueAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Jobs arrive faster than they are run. Consider a higher MaxConcurrency.
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], !Ref AWS::NoValue]
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt JobQueue.QueueName}]
      Statistic: Minimum
      Period: 300
      EvaluationPeriods: 3
      ComparisonOperator: GreaterThanThreshold
      Threshold: !Ref AlarmQueueDepth
      TreatMissingData: notBreaching

  InFlightAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Many jobs are backing off. At about 120,000 in flight, SQS stops delivering.
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], !Ref AWS::NoValue]
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesNotVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt JobQueue.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 90000
      TreatMissingData: notBreaching

  OpenCircuitAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A circuit is open, so its jobs are held. `shunt circuits` names it.
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], !Ref AWS::NoValue]
      Namespace: Shunt
      MetricName: OpenCircuits
      Dimensions: [{Name: Stack, Value: !Ref "AWS::StackName"}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching

  SilentReaperAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The reaper has not finished a run in ten minutes. Parked and crashed jobs wait for it.
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], !Ref AWS::NoValue]
      Namespace: Shunt
      MetricName: ReaperRuns
      Dimensions: [{Name: Stack, Value: !Ref "AWS::StackName"}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 2
      ComparisonOperator: LessThanThreshold
      Threshold: 1
      TreatMissingData: breaching

  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Properties:
      # In a row of metrics, "." repeats what stands above it.
      DashboardBody: !Sub |
        {"widgets": [
          {"type": "alarm", "width": 24, "height": 3, "properties": {"title": "Alarms", "alarms": [
            "${DeathsAlarm.Arn}", "${DeadLettersAlarm.Arn}", "${OldQueueAlarm.Arn}", "${SwollenQueueAlarm.Arn}",
            "${InFlightAlarm.Arn}", "${OpenCircuitAlarm.Arn}", "${SilentReaperAlarm.Arn}"]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Attempts by outcome", "region": "${AWS::Region}", "period": 60, "stat": "Sum", "stacked": true, "metrics": [
              ["Shunt", "Outcome.Succeeded", "Stack", "${AWS::StackName}"],
              [".", "Outcome.Failed", ".", "."],
              [".", "Outcome.Cancelled", ".", "."],
              [".", "Outcome.Timeout", ".", "."],
              [".", "Outcome.HeartbeatFailure", ".", "."],
              [".", "Outcome.Zombie", ".", "."]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Failures by class", "region": "${AWS::Region}", "period": 60, "stat": "Sum", "stacked": true, "metrics": [
              ["Shunt", "Failure.Transient", "Stack", "${AWS::StackName}"],
              [".", "Failure.Conflict", ".", "."],
              [".", "Failure.Permanent", ".", "."],
              [".", "Failure.Unclassified", ".", "."]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Deaths by reason", "region": "${AWS::Region}", "period": 60, "stat": "Sum", "stacked": true, "metrics": [
              ["Shunt", "Death.FatalError", "Stack", "${AWS::StackName}"],
              [".", "Death.Transient", ".", "."],
              [".", "Death.Throttled", ".", "."],
              [".", "Death.MaxRetriesExceeded", ".", "."],
              [".", "Death.Timeout", ".", "."],
              [".", "Death.Zombie", ".", "."],
              [".", "Death.HeartbeatFailure", ".", "."],
              [".", "Death.Cancelled", ".", "."],
              [".", "Death.CircuitBreakerOpen", ".", "."],
              [".", "Death.RetryLifetimeExpired", ".", "."]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Job queue", "region": "${AWS::Region}", "period": 60, "stat": "Maximum", "metrics": [
              ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${JobQueue.QueueName}", {"label": "Waiting"}],
              [".", "ApproximateNumberOfMessagesNotVisible", ".", ".", {"label": "Running or backing off"}],
              [".", "ApproximateAgeOfOldestMessage", ".", ".", {"label": "Oldest, in seconds", "yAxis": "right"}]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Dead letters", "region": "${AWS::Region}", "period": 60, "stat": "Maximum", "metrics": [
              ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${DeadLetterQueue.QueueName}", {"id": "visible", "visible": false}],
              [".", "ApproximateNumberOfMessagesNotVisible", ".", ".", {"id": "hidden", "visible": false}],
              [".", "ApproximateNumberOfMessagesVisible", ".", "${RedriveQueue.QueueName}", {"label": "Redriven, to be stamped"}],
              [{"expression": "visible + hidden", "id": "letters", "label": "In the dead-letter queue"}]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Duration of an attempt", "region": "${AWS::Region}", "period": 60, "stat": "p50", "metrics": [
              ["Shunt", "Duration", "Stack", "${AWS::StackName}", {"label": "Median"}],
              [".", ".", ".", ".", {"label": "99th percentile", "stat": "p99"}]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Circuits and the reaper", "region": "${AWS::Region}", "period": 60, "stat": "Maximum", "metrics": [
              ["Shunt", "OpenCircuits", "Stack", "${AWS::StackName}"],
              [".", "ReaperRuns", ".", ".", {"stat": "Sum"}]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Lambda", "region": "${AWS::Region}", "period": 60, "stat": "Sum", "metrics": [
              ["AWS/Lambda", "Errors", "FunctionName", "${InvokerFunction}", {"label": "Invoker errors"}],
              [".", ".", ".", "${DeadLetterFunction}", {"label": "Deadletter errors"}],
              [".", ".", ".", "${ReaperFunction}", {"label": "Reaper errors"}],
              [".", "Throttles", ".", "${InvokerFunction}", {"label": "Invoker throttles"}],
              [".", ".", ".", "${WorkerFunction}", {"label": "Worker throttles"}]]}}
        ]}

Outputs:
  Table:
    Description: The table of jobs.
    Value: !Ref Table
  QueueUrl:
    Description: Where producers send jobs.
    Value: !Ref JobQueue
  QueueArn:
    Description: The destination to name in a redrive from the dead-letter queue.
    Value: !GetAtt JobQueue.Arn
  DeadLetterQueueUrl:
    Description: Where dead jobs arrive, stamped with a reason.
    Value: !Ref DeadLetterQueue
  WorkerFunction:
    Description: Runs a train once, and records nothing.
    Value: !Ref WorkerFunction
  InvokerFunction:
    Description: Runs a train once, and records the attempt.
    Value: !Ref InvokerFunction
  RetentionDays:
    Description: Days that a finished job is kept.
    Value: !Ref RetentionDays
  ReleaseRate:
    Description: The pace at which held jobs return to the queue.
    Value: !Ref ReleaseRate
  Timings:
    Description: The graces and intervals in use.
    Value: !Ref Timings
  LogGroup:
    Description: Where all the functions log.
    Value: !Ref Logs
  DashboardUrl:
    Description: The stack's metrics and alarms.
    Value: !Sub https://console.aws.amazon.com/cloudwatch/home?region=${AWS::Region}#dashboards:name=${Dashboard}
  SampleWorkflowArn:
    Condition: QueueTakesJobMessages
    Description: A state machine that runs one job, in any of the three ways.
    Value: !Ref SampleWorkflow
