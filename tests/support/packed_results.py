"""Results of format 2 with their losers unpacked, as kernrank-results(5) describes."""

import base64
import json
import zlib

from harness import objects

NEW_KEYS = ("losers_ahead", "method")


def as_version_1(text):
    """The lines of the same results, in which every row has a line of its own."""
    records = []
    for record in objects(text):
        for key in NEW_KEYS:
            record.pop(key, None)
        if record.get("record") != "losers":
            records.append(record)
            continue
        table = json.loads(zlib.decompress(base64.b64decode(record["data"], validate=True)))
        for place in range(len(table["candidate"])):
            row = {key: column[place] for key, column in table.items() if place < len(column)}
            kept = {k: v for k, v in row.items() if v is not None and k not in NEW_KEYS}
            records.append({"record": "row", **kept})
    records[0]["version"] = 1
    return [json.dumps(record) for record in records]
