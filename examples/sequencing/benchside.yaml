agents:
  sequencing:
    settings:
      url: http://127.0.0.1:8700
