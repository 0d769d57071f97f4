AWSTemplateFormatVersion: "2010-09-09"
Description: Benchside's addresses. CloudFront serves the page, and passes /api/ to the HTTP API, which so needs no CORS.

Parameters:
  Name: {Type: String}
  Unique: {Type: String}  # Names the bucket and the sign-in page, which are made after this and allowed here.
  OidcIssuer: {Type: String}
  EmulatorUrl: {Type: String}

Conditions:
  UsesCognito: !Equals [!Ref OidcIssuer, ""]
  OnAws: !Equals [!Ref EmulatorUrl, ""]

Resources:
  # Their routes are in routes.yaml, since the functions need these ids first.
  HttpApi:
    Type: AWS::ApiGatewayV2::Api
    Properties:
      Name: !Sub ${Name}-http
      ProtocolType: HTTP

  SocketApi:
    Type: AWS::ApiGatewayV2::Api
    Properties:
      Name: !Sub ${Name}-socket
      ProtocolType: WEBSOCKET
      RouteSelectionExpression: $request.body.action  # Required. No frame has one, so each takes $default.

  PageBucket:
    Type: AWS::S3::Bucket
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration: [{ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}}]
      PublicAccessBlockConfiguration:
        {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}

  PageBucketPolicy:
    Type: AWS::S3::BucketPolicy
    Properties:
      Bucket: !Ref PageBucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: cloudfront.amazonaws.com}
            Action: s3:GetObject
            Resource: !Sub ${PageBucket.Arn}/*
            Condition:
              StringEquals:
                aws:SourceArn: !Sub arn:${AWS::Partition}:cloudfront::${AWS::AccountId}:distribution/${Distribution}
          - Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt PageBucket.Arn, !Sub "${PageBucket.Arn}/*"]
            Condition: {Bool: {aws:SecureTransport: "false"}}

  PageAccess:
    Type: AWS::CloudFront::OriginAccessControl
    Properties:
      OriginAccessControlConfig:
        Name: !Sub benchside-${Unique}
        OriginAccessControlOriginType: s3
        SigningBehavior: always
        SigningProtocol: sigv4

  Headers:
    Type: AWS::CloudFront::ResponseHeadersPolicy
    Properties:
      ResponseHeadersPolicyConfig:
        Name: !Sub benchside-${Unique}
        SecurityHeadersConfig:
          ContentSecurityPolicy:
            Override: true
            ContentSecurityPolicy: !Sub
              - >-
                default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self';
                img-src 'self' data: blob: ${Files};
                connect-src 'self' wss://${SocketApi}.execute-api.${AWS::Region}.${AWS::URLSuffix} ${Files} ${SignIn};
                base-uri 'none'; form-action 'none'; frame-ancestors 'none'
              - Files: !Sub >-
                  https://benchside-${Unique}.s3.${AWS::Region}.${AWS::URLSuffix}
                  https://benchside-${Unique}.s3.${AWS::URLSuffix}
                SignIn: !If
                  - UsesCognito
                  - !Sub >-
                    https://cognito-idp.${AWS::Region}.${AWS::URLSuffix}
                    https://benchside-${Unique}.auth.${AWS::Region}.amazoncognito.com
                  - "https:"  # Another issuer may give its tokens from any host.
          ContentTypeOptions: {Override: true}
          FrameOptions: {Override: true, FrameOption: DENY}
          ReferrerPolicy: {Override: true, ReferrerPolicy: no-referrer}
          StrictTransportSecurity: {Override: true, AccessControlMaxAgeSec: 63072000}

  Distribution:
    Type: AWS::CloudFront::Distribution
    Properties:
      DistributionConfig:
        Enabled: true
        Comment: !Ref Name
        DefaultRootObject: index.html
        HttpVersion: http2and3
        Origins:
          - Id: page
            DomainName: !GetAtt PageBucket.RegionalDomainName
            OriginAccessControlId: !GetAtt PageAccess.Id
            S3OriginConfig: {OriginAccessIdentity: ""}
          - Id: api
            DomainName: !Sub ${HttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}
            CustomOriginConfig: {OriginProtocolPolicy: https-only, OriginSSLProtocols: [TLSv1.2], OriginReadTimeout: 35}
        DefaultCacheBehavior:
          TargetOriginId: page
          ViewerProtocolPolicy: redirect-to-https
          Compress: true
          CachePolicyId: 658327ea-f89d-4fab-a63d-7e88639e58f6  # AWS's CachingOptimized
          ResponseHeadersPolicyId: !Ref Headers
        CacheBehaviors:
          - PathPattern: /api/*
            TargetOriginId: api
            ViewerProtocolPolicy: https-only
            AllowedMethods: [GET, HEAD, OPTIONS, PUT, PATCH, POST, DELETE]
            CachePolicyId: 4135ea2d-6df8-44a3-9df3-4b5a84be39ad  # AWS's CachingDisabled
            OriginRequestPolicyId: b689b0a8-53d0-40ab-baf2-68738e2966ac  # AWS's AllViewerExceptHostHeader
            ResponseHeadersPolicyId: !Ref Headers

Outputs:
  HttpApi: {Value: !Ref HttpApi}
  SocketApi: {Value: !Ref SocketApi}
  PageBucket: {Value: !Ref PageBucket}
  Page: {Value: !Sub "https://${Distribution.DomainName}"}
  Api:
    Value: !If [OnAws, !Sub "https://${Distribution.DomainName}", !Sub "${EmulatorUrl}/_aws/execute-api/${HttpApi}/$default"]
  Socket:
    Value: !If
      - OnAws
      - !Sub wss://${SocketApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/live
      - !Join [ws, !Split [http, !Sub "${EmulatorUrl}/_aws/execute-api/${SocketApi}/live"]]
  SocketEndpoint:
    Value: !If
      - OnAws
      - !Sub https://${SocketApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/live
      - !Sub ${EmulatorUrl}/_aws/execute-api/${SocketApi}/live
