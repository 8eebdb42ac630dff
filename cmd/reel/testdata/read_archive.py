"""Prints each event of the Avro files named, as a JSON object on a line."""

import base64
import json
import sys

import fastavro

for path in sys.argv[1:]:
    with open(path, "rb") as file:
        reader = fastavro.reader(file)
        for event in reader:
            event["log"] = reader.metadata["reel.log"]
            event["ts"] = event["ts"].isoformat()
            event["payload_base64"] = base64.b64encode(event.pop("payload")).decode()
            print(json.dumps(event))
