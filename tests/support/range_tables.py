"""Made-up range tables, as records of a results file."""


def entry(low, high, row=None, default_us=100, **members):
    """`low` and `high` are numbers, or pairs for two keys. Without a row the default is kept."""
    low, high = ([end] if isinstance(end, int) else list(end) for end in (low, high))
    time_us = row["time_us"] if row else default_us
    samples = [{"at": at, "time_us": time_us, "default_us": default_us} for at in (low, high)]
    made = {"low": low, "high": high, "samples": samples[low == high :], **members}
    if row:
        direct = ["one-algorithm"] * row["candidate"].startswith("cublaslt:")
        made["row"] = {"method": [*direct, "any-size"], **row}
    return made


def table(top, keys, entries, followers=None, steps=None, **members):
    """`top` is the problem at the span's high end. `followers` gives the powers of every size that
    changes, keys included and in the order of the fields; by default only the keys change."""
    unit = {key: [int(key == other) for other in keys] for key in keys}
    return {
        "record": "ranges",
        "problem": top,
        "keys": keys,
        "low": entries[0]["low"],
        "steps": steps or [1] * len(keys),
        "sizes": [{"size": size, "powers": p} for size, p in (followers or unit).items()],
        "entries": entries,
        **members,
    }
