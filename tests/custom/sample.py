"""sample.py SPEC COUNT SEED: appends random variants, drawn from the generator's --list."""

import random
import re
import subprocess
import sys
from pathlib import Path

path, count, seed = sys.argv[1:]
draw = random.Random(int(seed))
listing = subprocess.check_output([sys.executable, "-Bm", "qlane_codegen", "--list"], text=True)
sections = [text for text in re.sub(r",\n +", ", ", listing).split("\n\n") if "\n    " in text]
with Path(path).open("a", encoding="utf-8") as spec:
    for index in range(int(count)):
        # Each operator comes once before any comes again.
        if index % len(sections) == 0:
            draw.shuffle(sections)
        section = sections[index % len(sections)]
        head, *alternatives = re.split(r"\n  (?:either|or)(?=\n)", section)
        operator = head.split()[0]
        lines = head + draw.choice(alternatives or [""])
        entry = {"name": f"sample_{index}_{operator}", "operator": operator}
        for key, values in re.findall(r"^    (layout|input|weight|output) +(.+)", lines, re.M):
            if values != "as input":
                entry[key] = draw.choice(values.split(", "))
        spec.write("\n[[variant]]\n" + "".join(f'{k} = "{v}"\n' for k, v in entry.items()))
