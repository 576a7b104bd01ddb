# What the tests that need a browser share.
source "$SOURCE/tests/tools/lib.bash"
command -v chromium >/dev/null || skip "Chromium is not installed"

# drawn PAGE: prints it as it is once its script has run.
drawn() {
    local flags=(--headless --disable-gpu --disable-quic --no-first-run
        --disable-background-networking --disable-component-update --disable-sync
        --host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir="$PWD/profile")
    ((EUID)) || flags+=(--no-sandbox)
    chromium "${flags[@]}" --virtual-time-budget=5000 --dump-dom "file://$PWD/$1" 2>/dev/null
}
