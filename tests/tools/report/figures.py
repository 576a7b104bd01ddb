"""Usage: figures.py PAGE ARGUMENT

Checks the figures in the report on 4 ranks of programs/traffic.c, which was given this argument.
"""

import json
import re
import sys
from pathlib import Path

page = Path(sys.argv[1]).read_text()
found = re.search(r'id="figures">(.*?)</script', page, re.DOTALL | re.IGNORECASE)
assert found
job = json.loads(found[1])


def flows(kind: str) -> dict[tuple[int, int], tuple[int, int]]:
    return {divmod(at, 4): (count, size) for at, count, size in job["traffic"][kind]["flows"]}


assert job["programs"][0][1] == sys.argv[2]
assert not re.search(r"\b(src|href)=|url\(|@import", page.replace(found[1], ""))

ring = {(rank, (rank + 1) % 4): (1001, 8000 + 2**20) for rank in range(4)}
assert flows("pointToPoint") == ring, flows("pointToPoint")
assert job["traffic"]["pointToPoint"]["sizes"] == [[4, 4000, 32000], [21, 4, 4 * 2**20]]

one_sided = {(1, 0): (1, 500), (0, 2): (1, 1000), (3, 0): (2, 16), (0, 3): (2, 16)}
assert flows("oneSided") == one_sided, flows("oneSided")

# By whichever way, each other rank gets each broadcast once. Making the window adds a little.
for rank, expected in enumerate([300000, 0, 300000, 300000]):
    got = sum(size for (_, to), (_, size) in flows("collective").items() if to == rank)
    assert expected <= got < expected + 3000, (rank, got)

assert all(0 <= rank["waited"] <= rank["elapsed"] for rank in job["ranks"])
assert job["ranks"][3]["elapsed"] - job["ranks"][3]["waited"] >= 0.3
assert job["ranks"][0]["waited"] > 0
print(*(job["hosts"][rank["host"]] for rank in job["ranks"]))
