# shellcheck shell=bash
for name in a b c new; do createdb "$name"; done
export A=host=a B=host=b C=host=c NEW=host=new

build/bin/examples/url_reshard() { shortened "$BUILT/bin/examples/url_reshard" "$@"; }
build/bin/examples/trillion_rows() { shortened "$BUILT/bin/examples/trillion_rows" "$@"; }

# The service goes on in the background, on a free port, and curl is led there.
build/bin/examples/url_shortener() {
    "$BUILT/bin/examples/url_shortener" --port 0 "$@" >shortener.log &
    shortener=$!
    trap 'kill "$shortener"; wait "$shortener"' EXIT
    until address=$(grep -os 'http://.*' shortener.log); do
        kill -0 "$shortener" || return
        sleep 0.1
    done
}
curl() { command curl --silent --show-error --fail --noproxy '*' --connect-to "::${address#http://}" "$@"; }
