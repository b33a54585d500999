# shellcheck shell=bash
# Set-up shared by the scripts. Its messages go to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/build/venv

# install_packages GROUP: installs what is missing of that group of scripts/packages, and of those
# above it.
install_packages() {
    local group packages package reached=false missing=() as_root=()
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu: assuming that what scripts/packages lists is installed." >&2
        return
    fi
    while read -r group packages; do
        [[ $group == "#" || ($group == *-* && $group != *-"$(uname -m)") ]] && continue
        if [[ ${group%-*} == "$1" ]]; then reached=true; elif $reached; then break; fi
        for package in $packages; do
            [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
                missing+=("$package")
        done
    done <"$root/scripts/packages"
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]}" >&2
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

install_python_packages() {
    cmp -s "$root/scripts/requirements.txt" "$venv/requirements.txt" && return
    echo "Installing scripts/requirements.txt into build/venv" >&2
    python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet --requirement "$root/scripts/requirements.txt" >&2
    cp "$root/scripts/requirements.txt" "$venv/"
}

# build FOLDER [CMAKE ARGUMENTS]: configures and builds, and shows the log only if that fails.
# $source_folder may name another tree than this one.
build() {
    local folder=$root/$1 tree=${source_folder:-$root}
    mkdir -p "$folder"
    [[ -f $folder/CMakeCache.txt ]] || {
        echo "Building in $1/" >&2
        set -- "$@" -G Ninja
    }
    { cmake -S "$tree" -B "$folder" "${@:2}" && cmake --build "$folder"; } >"$folder/log" 2>&1 || {
        cat "$folder/log" >&2
        return 1
    }
}
