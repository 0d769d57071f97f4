"""Worker processes beside the gateway, for `benchside up --workers`."""
