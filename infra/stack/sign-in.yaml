AWSTemplateFormatVersion: "2010-09-09"
Description: Benchside's users, whom only an operator can add, and their sign-in page.

Parameters:
  Name: {Type: String}
  Unique: {Type: String}
  Page: {Type: String}

Resources:
  Users:
    Type: AWS::Cognito::UserPool
    DeletionPolicy: RetainExceptOnCreate  # Threads belong to its users' ids, which no other pool can have.
    UpdateReplacePolicy: Retain
    Properties:
      UserPoolName: !Ref Name
      UsernameAttributes: [email]
      UsernameConfiguration: {CaseSensitive: false}
      AutoVerifiedAttributes: [email]
      UserAttributeUpdateSettings: {AttributesRequireVerificationBeforeUpdate: [email]}
      AccountRecoverySetting: {RecoveryMechanisms: [{Name: verified_email, Priority: 1}]}
      Policies: {PasswordPolicy: {MinimumLength: 12, TemporaryPasswordValidityDays: 7}}
      AdminCreateUserConfig:
        AllowAdminCreateUserOnly: true
        InviteMessageTemplate:
          EmailSubject: Your Benchside account
          EmailMessage: !Sub "Sign in at ${Page} as {username}, with the temporary password {####}"

  Domain:
    Type: AWS::Cognito::UserPoolDomain
    Properties:
      UserPoolId: !Ref Users
      Domain: !Sub benchside-${Unique}

  # It has no secret, so the page proves itself by PKCE.
  Client:
    Type: AWS::Cognito::UserPoolClient
    Properties:
      UserPoolId: !Ref Users
      ClientName: page
      GenerateSecret: false
      SupportedIdentityProviders: [COGNITO]
      AllowedOAuthFlowsUserPoolClient: true
      AllowedOAuthFlows: [code]
      AllowedOAuthScopes: [openid, email, profile]
      CallbackURLs: [!Sub "${Page}/"]
      LogoutURLs: [!Sub "${Page}/"]
      # The second gives a token for commands, and only to a caller whom IAM allows.
      ExplicitAuthFlows: [ALLOW_REFRESH_TOKEN_AUTH, ALLOW_ADMIN_USER_PASSWORD_AUTH]
      PreventUserExistenceErrors: ENABLED
      EnableTokenRevocation: true

Outputs:
  UserPool: {Value: !Ref Users}
  ClientId: {Value: !Ref Client}
  Issuer: {Value: !Sub "https://cognito-idp.${AWS::Region}.${AWS::URLSuffix}/${Users}"}
