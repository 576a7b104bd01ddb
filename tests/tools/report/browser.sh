# In a real browser the report's script runs to its end, and the program's names stay text.
# test: timeout=180
source "$SOURCE/tests/tools/lib.bash"
command -v chromium >/dev/null || skip "Chromium is not installed"

name='<img src=x onerror=alert(1)>'
ln -s "$PROGRAMS/standard/programs/traffic" "$name"
mpirun -n 4 --report job.html "./$name" '</script><i>'
flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --user-data-dir="$PWD/profile")
((EUID)) || flags+=(--no-sandbox)
page=$(chromium "${flags[@]}" --dump-dom "file://$PWD/job.html" 2>/dev/null)
expect_contains "$page" '<h1 id="name">&lt;img src=x onerror=alert(1)&gt;</h1>'
expect_contains "$page" '&lt;/script&gt;&lt;i&gt;</p>'
expect_contains "$page" '<b>4 ranks</b>on 1 host'
expect_contains "$page" '<td>1 MiB to under 2 MiB</td><td>4</td>'
