# In a real browser the report's script runs to its end, and the program's names stay text.
# test: timeout=180
source "$SOURCE/tests/tools/report/lib.bash"

name='<img src=x onerror=alert(1)>'
ln -s "$PROGRAMS/standard/programs/traffic" "$name"
mpirun -n 4 --report job.html "./$name" '</script><i>'
page=$(drawn job.html)
expect_contains "$page" '<h1 id="name">&lt;img src=x onerror=alert(1)&gt;</h1>'
expect_contains "$page" '&lt;/script&gt;&lt;i&gt;</p>'
expect_contains "$page" '<b>4 ranks</b>on 1 host'
expect_contains "$page" '<td>1 MiB to under 2 MiB</td><td>4</td>'

line() { echo "late.c:$(grep -n "$1" "$SOURCE/tests/tools/programs/late.c" | cut -d: -f1)"; }

# The page names the late rank and the costly line, and its button gives the timeline.
mpicc -g -pthread "$SOURCE/tests/tools/programs/late.c" -o late
mpirun -n 4 --report late.html ./late 50000
cat >>late.html <<'END'
<script>
URL.createObjectURL = blob =>
    (blob.text().then(text => document.body.append(make("pre", text))), "");
HTMLAnchorElement.prototype.click = () => {};
element("save").click();
</script>
END
drawn late.html >drawn.html
page=$(<drawn.html)
expect_contains "$page" \
    "<b>Ranks wait for rank 2 in MPI_Allreduce (main at $(line COSTLY)).</b>"
expect_contains "$page" "<b>The work is uneven: rank 2 has most.</b>"
python3 "$SOURCE/tests/tools/report/waits.py" drawn.html \
    "$(line COSTLY)" "$(line WILD)" "$(line SPLIT)"

# Beyond 256 ranks, the late rank shares its figures with a neighbour.
mpirun -n 258 --report wide.html ./late
expect_contains "$(drawn wide.html)" "<b>Ranks wait for ranks 2–3 in MPI_Allreduce"
