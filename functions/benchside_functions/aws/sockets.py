"""The connections of an API Gateway WebSocket API."""

from contextlib import suppress

from benchside_functions.aws.clients import Client


class GatewaySockets:
    def __init__(self, endpoint: str) -> None:
        self.client = Client("apigatewaymanagementapi", endpoint)

    def post(self, connection: str, frame: str) -> bool:
        with self.client() as gateway:
            try:
                gateway.post_to_connection(ConnectionId=connection, Data=frame.encode())
            except gateway.exceptions.GoneException:
                return False
        return True

    def close(self, connection: str) -> None:
        with self.client() as gateway, suppress(gateway.exceptions.GoneException):
            gateway.delete_connection(ConnectionId=connection)
