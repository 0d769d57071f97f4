import json
import os

import pytest
from psycopg.conninfo import conninfo_to_dict
from tests.aws.stack import variables

from benchside import Context
from benchside.errors import BadSettings
from benchside_functions.aws import build_platform, secrets


@pytest.fixture
def secret(aws, name):
    made = []

    def create(text):
        made.append(aws("secretsmanager").create_secret(Name=f"{name}-{len(made)}", SecretString=text)["ARN"])
        return made[-1]

    return create


@pytest.fixture
def deployed(aws, ministack):
    """The stack's settings that every function has, each naming nothing that exists."""
    os.environ.update({name: "absent" for name in variables("Authorizer") if name.startswith("BENCHSIDE_AWS_")})
    os.environ["BENCHSIDE_AWS_SOCKET_ENDPOINT"] = ministack
    return os.environ


def test_secrets_reach_the_settings_and_the_agents(deployed, secret, database_url):
    deployed["BENCHSIDE_AWS_DATABASE_SECRET"] = secret(database_url)
    deployed["BENCHSIDE_AWS_MODEL_KEY_SECRET"] = secret("made-up-key\n")
    deployed["BENCHSIDE_AWS_NEO4J_PASSWORD_SECRET"] = secret("made-up-password")
    deployed["BENCHSIDE_AWS_AGENTS_SECRET"] = secret('{"BENCHSIDE_SECRET_SAMPLES_TOKEN": "made-up-token"}')
    platform = build_platform()
    assert platform.settings.model_api_key.get_secret_value() == "made-up-key"
    assert platform.settings.neo4j_password.get_secret_value() == "made-up-password"
    assert Context(platform, "user", "samples", "").secret("token") == "made-up-token"
    assert platform.db.one("SELECT count(*) FROM threads") == {"count": 0}
    platform.db.close()


def test_the_database_secret_is_not_read_until_it_is_needed(deployed):
    platform = build_platform()
    assert not platform.settings.has_model
    with pytest.raises(BadSettings, match="absent: ResourceNotFound"):
        platform.db.one("SELECT 1")


def test_a_secret_in_rds_format_gives_an_encrypted_connection(secret):
    fields = {"engine": "postgres", "host": "db.invalid", "port": 5432, "username": "u", "password": "a @'/b"}
    found = conninfo_to_dict(secrets.database_url(secret(json.dumps(fields))))
    assert (found["host"], found["password"], found["sslmode"]) == ("db.invalid", "a @'/b", "require")


@pytest.mark.parametrize("text", ["hunter2", '{"password": "hunter2"}', "postgresql://u:hunter2@[", '["hunter2"]'])
def test_a_malformed_secret_is_named_and_not_repeated(deployed, secret, text):
    arn = deployed["BENCHSIDE_AWS_AGENTS_SECRET"] = secret(text)
    with pytest.raises(BadSettings, match=arn) as caught:
        build_platform()
        secrets.database_url(arn)
    assert "hunter2" not in str(caught.value)


def test_a_missing_setting_is_named(deployed):
    del deployed["BENCHSIDE_AWS_QUEUE_URL"]
    with pytest.raises(BadSettings, match="BENCHSIDE_AWS_QUEUE_URL"):
        build_platform()
