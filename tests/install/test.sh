#!/usr/bin/env bash
# Builds examples/game outside the checkout, in one of the ways that a user would, and checks that it cooks and loads.
#
#     ./dev exec tests/install/test.sh package|fetch|archive [BUILD_FOLDER]
#
# BUILD_FOLDER must be built. `package` is quick, and CTest runs it. `fetch` takes the last commit, not the working tree.
set -euo pipefail

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=$(realpath "${2:-$checkout/build/release}")
scratch=$(mktemp -d "${TMPDIR:-/tmp}/galley test.XXXXXX")
servers=()
trap '((${#servers[@]} == 0)) || kill "${servers[@]}"; rm -rf "$scratch"' EXIT
cd "$scratch"
cp -r "$checkout/examples/game" "$checkout/examples/c" .

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# Shows a command's output only if it fails. Afterwards that output is in $scratch/log.
quietly() {
    "$@" >"$scratch/log" 2>&1 || {
        cat "$scratch/log" >&2
        fail "$*"
    }
}

said() {
    tr -s '\n ' ' ' <"$scratch/log" | grep -qF -- "$1" || fail "expected '$1' in: $(cat "$scratch/log")"
}

refused_with() {
    ! "${@:2}" >"$scratch/log" 2>&1 || fail "${*:2} succeeded"
    said "$1"
}

configure() {
    quietly cmake -G Ninja -S "$1" -B "$2" "${@:3}"
}

outside() {
    env -i PATH=/usr/local/bin:/usr/bin:/bin HOME="$scratch" "$@"
}

only_the_runtimes_packages=()
for package in TBB draco simdjson nlohmann_json libjpeg-turbo OpenEXR assimp EnTT tomlplusplus VulkanHeaders CLI11 \
    CURL libuv glfw3 imgui GTest benchmark; do
    only_the_runtimes_packages+=("-DCMAKE_DISABLE_FIND_PACKAGE_$package=ON")
done

# check_packages GAME_BUILD PACKAGES: those are all that CMake looked for.
check_packages() {
    local found
    found=$(sed -nE 's/^(.+)_DIR:PATH=.*/\1/p' "$1/CMakeCache.txt" | grep -v '^FETCHCONTENT' | LC_ALL=C sort | xargs)
    [[ $found == "$2" ]] || fail "the runtime alone looked for: $found"
}

write_triangle() {
    printf 'v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n' >"$1"
}

# The game loads what its build cooked, and each build follows a new, a changed and a deleted source.
check_game() {
    local source="game/art/new folder/A wedge.obj" name="new folder/A wedge.obj"
    quietly cmake --build "$1"
    quietly "$1/my_game"
    said "drawing"

    mkdir -p "$(dirname "$source")"
    write_triangle "$source"
    quietly cmake --build "$1"
    quietly "$1/my_game" "$name"
    said "drawing 3 vertices"

    printf 'v 1 1 0\nf 2 4 3\n' >>"$source"
    touch -d 2001-01-01 "$source"
    quietly cmake --build "$1"
    quietly "$1/my_game" "$name"
    said "drawing 4 vertices"

    rm "$source"
    quietly cmake --build "$1"
    refused_with "$name" "$1/my_game" "$name"

    : >game/art/Empty.glb
    refused_with Empty.glb cmake --build "$1"
    rm game/art/Empty.glb
}

# Nothing of Galley's own build reaches a game that has it as a subproject.
check_no_leaks() {
    local command
    command=$(ninja -C "$1" -t commands my_game | grep -E -- ' -c .*/game/(fetched/\.\./)?main\.cpp')
    ! grep -qE -- ' -(W|fvisibility|ffp-contract|fno-math|ffunction|fPI)' <<<"$command" || fail "flags leaked: $command"
    ninja -C "$1" -t targets all >"$scratch/log"
    said " my_game: CXX_EXECUTABLE_LINKER"
    ! grep -qE '_tests|_bench:|example_|^package:' "$scratch/log" || fail "Galley's own targets are in the game's build"
    quietly cmake --install "$1" --prefix "$scratch/nothing"
    [[ ! -e $scratch/nothing ]] || fail "installing the game installs Galley"
}

# from_tree TREE COMMAND...: runs outside the environment, and every library comes from TREE or from the system.
from_tree() {
    local tree=$1 others
    rm -f "$scratch"/loaded.*
    quietly outside LD_DEBUG=files LD_DEBUG_OUTPUT="$scratch/loaded" "${@:2}"
    sed -n 's/.*calling init: //p' "$scratch"/loaded.* | sort -u >"$scratch/libraries"
    grep -qF "$tree" "$scratch/libraries" || fail "${*:2} loaded nothing from $tree"
    others=$(grep -vF -e "$tree" -e "$scratch/driver" "$scratch/libraries" | grep -vE '^(/usr)?/lib' || true)
    [[ -z $others ]] || fail "${*:2} loaded: $others"
}

loaded() {
    grep -qE "/galley/+(\./)*$1" "$scratch/libraries" || fail "$1 did not come from the bundle: $(cat "$scratch/libraries")"
}

check_bundle() {
    local tree=$1 name
    ! readelf -d "$tree"/bin/* "$tree"/lib*/*.so "$tree"/lib*/galley/* | grep -E 'PATH.*(\[|:)/' ||
        fail "a run path is absolute"
    ! compgen -G "$tree/lib*/galley/lib@(c|m|GL*|vulkan_*).so*" || fail "the bundle holds a part of the system"
    while read -r name; do
        compgen -G "$tree/lib*/galley/$name" >/dev/null || fail "$name is opened on first use: name it in galley_loads"
    done < <(grep -rhoP 'SharedLibrary::open\("\K[^"]+' "$checkout"/{libs,apps}/*/src)

    from_tree "$tree" "$tree/bin/galley" cook game/art -o cooked-outside
    loaded libassimp
}

package() {
    quietly cmake --install "$build" --prefix "$scratch/first place"
    local tree="$scratch/moved here"
    mv "$scratch/first place" "$tree"
    ! grep -rlF -e "$checkout" -e "$build" -e "first place" "$tree"/lib*/cmake || fail "the package names a folder"
    if grep -q '^GALLEY_BUNDLE_LIBRARIES:BOOL=ON' "$build/CMakeCache.txt" && [[ -d ${CMAKE_PREFIX_PATH:-}/conda-meta ]]; then
        check_bundle "$tree"
    fi

    configure game "game build" -DCMAKE_PREFIX_PATH="$tree" "${only_the_runtimes_packages[@]}"
    check_packages "game build" "galley glm hwy meshoptimizer utf8proc zlib-ng zstd"
    check_game "game build"
    refused_with "runtime needs zstd" cmake "game build" -DCMAKE_DISABLE_FIND_PACKAGE_zstd=ON

    configure "$checkout/tests/install/everything" everything -DCMAKE_PREFIX_PATH="$tree" -DCHECKOUT="$checkout"
    quietly cmake --build everything

    configure c "c build" -DCMAKE_PREFIX_PATH="$tree" "${only_the_runtimes_packages[@]}"
    check_packages "c build" galley
    quietly cmake --build "c build"
    quietly "c build/example_c" "c build/cooked" Crate.obj

    PATH=$tree/bin:$PATH configure game/fetched subproject -DFETCHCONTENT_SOURCE_DIR_GALLEY="$checkout" \
        -DGALLEY_URL="$checkout" "${only_the_runtimes_packages[@]}"
    check_packages subproject "flatbuffers glm hwy meshoptimizer utf8proc zlib-ng zstd"
    check_no_leaks subproject
}

fetch() {
    configure game/fetched cloning -DGALLEY_URL="file://$checkout" -DGALLEY_TAG="$(git -C "$checkout" rev-parse HEAD)" \
        -DGALLEY_COMPONENTS=cli
    # With the release preset's flags, and as far below the sources as its folder is, ccache has nearly every object.
    local clone=$scratch/cloning/_deps/galley-src
    local folder=$clone/build/release
    local options=(-DGALLEY_URL="file://$checkout" -DFETCHCONTENT_SOURCE_DIR_GALLEY="$clone"
        -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE="-O2 -DNDEBUG" -DGALLEY_WARNINGS_AS_ERRORS=ON
        -DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
    export CCACHE_BASEDIR=$clone

    echo "The runtime alone, cooking with the galley on PATH"
    PATH=$build/bin:$PATH configure game/fetched "$folder" "${options[@]}" "${only_the_runtimes_packages[@]}"
    check_game "$folder"
    check_no_leaks "$folder"

    echo "The runtime and the program"
    rm -rf "$folder"
    configure game/fetched "$folder" "${options[@]}" -DGALLEY_COMPONENTS="runtime;cli"
    check_game "$folder"
    check_no_leaks "$folder"
    [[ -x $folder/_deps/galley-build/bin/galley ]] || fail "the game's build did not build galley"
}

wait_for() {
    local tries
    for ((tries = 0; tries < 600; ++tries)); do
        ! "$@" >/dev/null 2>&1 || return 0
        sleep 0.1
    done
    fail "gave up waiting for: $*"
}

# One grey texel of half floats.
write_exr() {
    {
        printf 'v/1\1\2\0\0\0channels\0chlist\0\67\0\0\0'
        printf '%s\0\1\0\0\0\0\0\0\0\1\0\0\0\1\0\0\0' B G R
        printf '\0'
        printf '%s\0%s\0\1\0\0\0\0' compression compression lineOrder lineOrder
        printf '%s\0box2i\0\20\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0' dataWindow displayWindow
        printf '%s\0float\0\4\0\0\0\0\0\200\77' pixelAspectRatio screenWindowWidth
        printf 'screenWindowCenter\0v2f\0\10\0\0\0\0\0\0\0\0\0\0\0\0'
        # The row starts at byte 321, after its own offset.
        printf '\101\1\0\0\0\0\0\0\0\0\0\0\6\0\0\0\0\70\0\70\0\70'
    } >"$1"
}

write_fbx() {
    cat >"$1" <<'FBX'
; FBX 7.4.0 project file
FBXHeaderExtension: {
FBXVersion: 7400
}
Objects: {
Geometry: 1, "Geometry::Wedge", "Mesh" {
Vertices: *9 { a: 0,0,0,100,0,0,0,100,0 }
PolygonVertexIndex: *3 { a: 0,1,-3 }
}
Model: 2, "Model::Wedge", "Mesh" {
Version: 232
}
}
Connections: {
C: "OO",1,2
C: "OO",2,0
}
FBX
}

# A copy of the environment's software driver stands for the one that a user's machine has.
copy_driver() {
    local driver=$CMAKE_PREFIX_PATH/lib/libvulkan_lvp.so
    mkdir driver
    ldd "$driver" | grep -oP "=> \K$CMAKE_PREFIX_PATH\S+" | xargs cp -L -t driver "$driver"
    sed "s|$driver|./libvulkan_lvp.so|" "$VK_ADD_DRIVER_FILES" >driver/icd.json
    use_driver=VK_DRIVER_FILES=$scratch/driver/icd.json
}

check_http_cache() {
    local port=$((20000 + RANDOM % 10000))
    mkdir -p web/root
    # conda-forge's nginx takes no uploads, so it serves a cache that was filled as a folder.
    quietly outside "$1/bin/galley" cook game/art -o first --cache web/root
    cat >web/nginx.conf <<CONF
daemon off; master_process off; user $(id -un) $(id -gn); pid nginx.pid; events {}
http {
    access_log off; client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
    server { listen 127.0.0.1:$port; root root; }
}
CONF
    nginx -p "$scratch/web" -c nginx.conf -e error.log &
    servers+=($!)
    # It writes this only once the port is its own.
    wait_for test -s web/nginx.pid
    from_tree "$1" "$1/bin/galley" cook game/art -o second --cache "http://127.0.0.1:$port/" --cache-read-only --json
    said '"cooked": 0,'
    loaded libcurl
}

check_viewer() {
    Xvfb -displayfd 3 -screen 0 1280x800x24 -nolisten tcp 3>display 2>/dev/null &
    servers+=($!)
    wait_for test -s display
    local -x DISPLAY
    DISPLAY=:$(<display)
    from_tree "$1" DISPLAY="$DISPLAY" "$use_driver" timeout 200 "$1/bin/galley" view game/art Crate.obj --size 640x400 &
    local viewer=$!
    wait_for xdotool search --onlyvisible --name Crate.obj
    xdotool mousemove 320 200
    until ! kill -0 "$viewer" 2>/dev/null; do xdotool key ctrl+q sleep 1; done
    wait "$viewer" || fail "the viewer failed"
    loaded libimgui
}

# Needs the programs of `./dev test-tools`, and a C compiler and CMake that are the system's own.
archive() {
    quietly cpack --config "$build/CPackConfig.cmake" -B "$scratch/packed"
    mkdir unpacked
    tar -xf packed/*.tar.gz -C unpacked --strip-components=1
    local tree=$scratch/unpacked
    du -sh packed/*.tar.gz unpacked
    check_bundle "$tree"
    ! outside ldd "$tree"/bin/* | grep -F -e "not found" -e "$CMAKE_PREFIX_PATH" || fail "ldd looks outside the archive"
    [[ -s $(echo "$tree"/share/doc/galley/third-party/libcurl/*) ]] || fail "the licences are missing"

    write_exr game/art/sky.exr
    write_fbx game/art/wedge.fbx
    cp -r "$checkout/examples/project" game/art
    from_tree "$tree" "$tree/bin/galley" cook game/art -o cooked
    loaded libOpenEXRCore
    rm -r game/art/project game/art/wedge.fbx

    copy_driver
    from_tree "$tree" "$use_driver" "$tree/bin/galley" render cooked project/props/Barrel.glb -o barrel.png --size 64x64
    loaded libvulkan.so
    from_tree "$tree" "$tree/bin/galley" report cooked -o report.html --models 0
    loaded libwebp.so
    check_http_cache "$tree"
    check_viewer "$tree"

    quietly outside cmake -S c -B "c build" -DCMAKE_PREFIX_PATH="$tree"
    quietly outside cmake --build "c build"
    from_tree "$tree" "c build/example_c" "c build/cooked" Crate.obj
    said "0 assets leaked"
}

shopt -s extglob
case ${1:-} in
package | fetch | archive) "$1" ;;
*) sed -n '2,6s/^# \?//p' "${BASH_SOURCE[0]}" >&2 && exit 2 ;;
esac
echo "$1: passed"
