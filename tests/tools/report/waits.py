"""Usage: waits.py DRAWN_PAGE COSTLY WILD SPLIT

Checks the table of sites and the timeline of 4 ranks of programs/late.c, given its marked lines.
"""

import html
import json
import re
import sys
from itertools import pairwise
from pathlib import Path

page = Path(sys.argv[1]).read_text()
costly, wild, split = sys.argv[2:]


def table(name: str) -> list[list[str]]:
    rows = page.split(f'<table id="{name}">')[1].split("</table>")[0].split("<tr>")[2:]
    return [re.findall("<td>(.*?)</td>", row) for row in rows]


sites = {row[1]: (row[0], row[2], row[6]) for row in table("sites")}
assert sites[f"main at {costly}"] == ("MPI_Allreduce", "16", "rank 2"), sites
assert sites[f"listen_to_anyone at {wild}"] == ("MPI_Recv", "1", "rank 1"), sites
assert sites[f"main at {split}"] == ("MPI_Barrier", "3", "rank 3"), sites
assert table("awaited")[0][0] == "rank 2"
assert {row[0] for row in table("waits")[:3]} == {"rank 0", "rank 1", "rank 3"}

events = json.loads(html.unescape(page.split("<pre>")[1].split("</pre>")[0]))["traceEvents"]
assert sum(event["ph"] == "M" for event in events) == 4
calls = [event for event in events if event["ph"] == "X" and event["pid"] == 1]
assert len(calls) == 8192, "the timeline is bounded"
assert len({call["tid"] for call in calls}) == 2
assert all(a["ts"] + a["dur"] <= b["ts"] for a, b in pairwise(calls)), "Perfetto allows no overlap"
long = [call for call in calls if call["args"]["from"] == f"main at {costly}"]
assert len(long) == 4, "the longest calls are kept"
assert sum(call["dur"] for call in long) > 1e6
