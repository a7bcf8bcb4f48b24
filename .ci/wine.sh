# Sourced by run: tests the Windows build under Wine, on a display of its own.
# There is no Go, Git or Node in the prefix, so tests that need them skip here.

debian wine wine64 xvfb eatmydata gcc-mingw-w64-x86-64

# Debian's Wine has no preloader, so a randomly placed heap now and then covers an
# address that Windows programs need, and the program does not start. Children inherit this.
fixed_addresses='setarch -R wine'
wine() { $fixed_addresses "$@"; }

make_prefix() {
  rm -rf "$WINEPREFIX"
  wine wineboot --init >"$cache/wine/boot.log" 2>&1 || { cat "$cache/wine/boot.log"; return 1; }
  # Go takes its random numbers from a library that Wine 8 lacks.
  x86_64-w64-mingw32-gcc -shared -x c - -ladvapi32 -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" <<'C'
#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE into, SIZE_T size) { return SystemFunction036(into, (ULONG)size); }
C
  wineserver -w
  wine --version 2>/dev/null >"$WINEPREFIX/ready"
}

# Wine 8 has no POSIX deletes, and says so in a way that Go does not expect.
# The overlay makes Go take the path that it has for older file systems.
make_overlay() {
  local original
  original=$(go env GOROOT)/src/internal/syscall/windows/at_windows.go
  sed 's/^var TestDeleteatFallback bool$/var TestDeleteatFallback = true/' "$original" >"$cache/wine/at_windows.go"
  grep -q 'TestDeleteatFallback = true' "$cache/wine/at_windows.go" || { echo "The overlay no longer fits $original."; return 1; }
  printf '{"Replace":{"%s":"%s"}}\n' "$original" "$cache/wine/at_windows.go" >"$cache/wine/overlay.json"
}

await_desktop() {
  for _ in {1..100}; do
    wine wmic process get name >"$cache/wine/running" 2>&1 9>&-
    (($(tr -d '\0' <"$cache/wine/running" | grep -c -e clock.exe -e explorer.exe) >= 2)) && return
    sleep 0.2
  done
  echo "Wine's desktop did not start."
  return 1
}

# Wine ends a process's other threads first. If one of them held a lock of Wine's and
# a late signal needs it, the last thread waits for good. Its exit status is already
# set by then, and a Go program that is running never has only one thread.
reap_stuck_exits() {
  local before='' now process threads
  while sleep 3; do
    now=''
    for process in $(pgrep -x 'localagent\.exe|.*\.test(\.|\.e|\.ex|\.exe)?' 2>/dev/null || true); do
      mapfile -t threads < <(grep -Ls '^State:.Z' /proc/"$process"/task/*/status)
      ((${#threads[@]} == 1)) && grep -qs futex "${threads[0]%status}wchan" &&
        grep -qszxF "WINEPREFIX=$WINEPREFIX" "${threads[0]%status}environ" || continue
      now+=" $process "
      [[ $before != *" $process "* ]] || { echo "Wine left $process stuck in its exit."; kill -9 "$process" || true; }
    done
    before=$now
  done
}

# Microsoft's own program checks the requests that the fence writes for it.
fetch_mxc() {
  [[ -e $1/x64/wxc-exec.exe ]] && return
  mkdir -p "$1"
  (cd "$1" && tar xzf "$(npm pack --silent "@microsoft/${1##*/}")" --strip-components=2 package/bin/x64/wxc-exec.exe && rm ./*.tgz)
}

# A subshell keeps the variables and the trap from the rest of the run.
(
  mkdir -p "$cache/wine"
  exec 9>"$cache/wine/lock"
  flock 9
  export WINEPREFIX=$cache/wine/prefix WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe=' LC_ALL=C.UTF-8
  unset LOCALAGENT_TEST_ALL LOCALAGENT_TEST_SERVERS WAYLAND_DISPLAY

  rm -f "$cache/wine/display"
  mkfifo "$cache/wine/display"
  Xvfb -displayfd 3 -nolisten tcp -noreset 3>"$cache/wine/display" >"$cache/wine/xvfb.log" 2>&1 9>&- &
  xvfb=$!
  trap 'kill ${reaper:-} 2>/dev/null || true; wineserver -k || true; wineserver -w; kill "$xvfb" || true; wait "$xvfb" || true' EXIT
  read -r display <"$cache/wine/display" || { cat "$cache/wine/xvfb.log"; exit 1; }
  export DISPLAY=:$display

  wineserver -k 2>/dev/null || true # what a killed run left
  [[ $(cat "$WINEPREFIX/ready" 2>/dev/null) == "$(wine --version 2>/dev/null)" ]] || make_prefix
  make_overlay
  fetch_mxc "$cache/wine/mxc-sdk@1.0.1"
  export LOCALAGENT_TEST_MXC="Z:$cache/wine/mxc-sdk@1.0.1"
  # Wine's server does one thing at a time, so it must not wait for the disk.
  eatmydata wineserver --persistent 9>&-
  # Started by a test, Wine's services and its desktop would hold the test's
  # output open. The desktop stays for as long as some window does.
  wine wineboot >"$cache/wine/boot.log" 2>&1 9>&-
  wine clock >>"$cache/wine/boot.log" 2>&1 9>&- &

  # Go preempts a thread by suspending it, which is one more signal that can come late.
  no_preemption=-X=runtime.godebugDefault=asyncpreemptoff=1
  export CGO_ENABLED=0 GOOS=windows GOFLAGS="$(go env GOFLAGS) -overlay=$cache/wine/overlay.json -ldflags=$no_preemption"
  mkdir -p "$WINEPREFIX/drive_c/localagent"
  program=$WINEPREFIX/drive_c/localagent/localagent.exe
  go build -buildvcs=false -ldflags="-s -w $no_preemption" -o "$program" .
  # Wine reads a whole program at each start, unless its sections lie on page boundaries.
  x86_64-w64-mingw32-objcopy --file-alignment 4096 "$program"
  await_desktop
  reap_stuck_exits 9>&- &
  reaper=$!
  # A program is slow to start under Wine. These start many, to check what is decided or
  # said to a model, which no code for Windows takes part in.
  portable='TestStoredGrantsStayAside|TestAWorkflowsOwnGrantsAreSetAside|TestARedirectSpendsNoStoredGrant|TestFlagsThatNarrowARun'
  portable+='|TestTheCoordinatorsResearcher|TestTheFirstRequestIsSmall|TestALongRunIsCompacted|TestARunEndsOnLackOfProgress'
  portable+='|TestARunSucceedsWhenNoFailure|TestAbandonedQuestions|TestAnythingButAYesRefuses|TestSkillsPastALimit'
  portable+='|TestOverACP|TestACP(Modes|Says|Asks)|TestAnAnswerLeaves|TestAnEditor(HasTheOptions|ChecksCompletes|ShowsTheToDo)'
  portable+='|TestProfilesAndMemory|TestAWorkflowGoesOn|TestCancellingFrom|TestCompletionOffers|TestAResultLarger|TestLayers|TestTheTableOfLimits'
  portable+='|TestAModelThatObeys|TestOrdersHidden|TestAPeerAdds|TestAServedTask|TestAMessageToTheBot|TestAnOutage|TestTheBotWorks|TestAChannelThat'
  portable+='|TestTranscripts/^(eval_|delegate_|history_|memory_|model_|profile_|skill_|web_|tool_index|chat_piped|cli_manners|config_keys)'
  portable+='|TestTranscripts/^(edit_(matching|large)|mask_(later|settings)|workflow_(check|save))'
  portable+='|TestTranscripts/^run_(steering|small|long|repeats|output|thinking|todo|compaction|verify|failures|conversation|authority|learnt)'
  # These repeat at random what other tests do once.
  portable+='|TestRandomWorkInASandbox|TestRandomCommandsDo|TestOnlyTheLatestBuildOutput'
  # These packages touch no file, process or socket in a way of their own.
  pure='/core/(agent/.*|diff|effects|model|outline|picture|present|rank)$|/(providers|lsp|tools/web)/internal/|/golden/|/highlight$|/markdown$'
  packages=$(go list ./... | grep -Ev "$pure" | xargs)
  # LOCALAGENT_TEST_DESKTOP lets tests open windows and replace the clipboard.
  # shellcheck disable=SC2086 # WINE_TESTS is a list of packages and flags
  LOCALAGENT_TEST_BINARY='C:\localagent\localagent.exe' LOCALAGENT_TEST_DESKTOP=1 \
    go test -vet=off -count=1 -timeout 15m -exec "$fixed_addresses" ${WINE_TESTS:--skip $bulk|$portable $packages}
)
