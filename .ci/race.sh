# Sourced by run: the race detector, on the packages that have goroutines or locks, and on the
# binary wherever it does several things at once.

(
  folder=$(mktemp -d)
  trap 'rm -rf "$folder"' EXIT
  # Reports go to files, since a test may kill the process that has one to make.
  export CGO_ENABLED=1 LOCALAGENT_TEST_ALL=1 GORACE="atexit_sleep_ms=0 log_path=$folder/race"
  go build -race -buildvcs=false -o "$folder/localagent" .
  status=0
  concurrency='^\s*go [a-z(]|\.Go\(|AfterFunc|sync\.(RW)?Mutex'
  # These test a binary that they build, or are slow under the detector and share little.
  left_out='^\./(golden|commands$|core/(process/fence|document)|tools/(git|files)$)'
  packages=$(grep -rlE --include='*.go' --exclude-dir=node_modules "$concurrency" . | xargs dirname | sort -u | grep -Ev "$left_out")
  # These tests feed much text to one goroutine.
  sequential='TestAFailureIsFoundAmongAnyAmount|TestWhatAModelGetsOfAFailureIsBounded|TestRandomSearchesFind|TestGeneratedKeys'
  sequential+='|TestAMistakeNamesItsLineAndTheFileIsLeftAlone|TestRandomChangesLeaveTheIndex|TestNoRecordWithATrace'
  # shellcheck disable=SC2086 # a list of packages
  go test -race -vet=off -count=1 -skip "$bulk|$sequential" $packages || status=$?
  concurrent='ACP(Shows|Cancels)|TheBotTakes|AMessageToTheBot|Ntfy|Editor|TheServerAndItsChildren|MCP|Served|Inspect|Chat|Paused|Cancel|OnATerminal|SubAgents'
  transcripts='TestTranscripts/^(run_main_job|delegate_|web_|command_processes|workflow_fix|file_reading|memory_in_runs)'
  # The detector cannot start under the memory cap of the tests of oversized input.
  LOCALAGENT_TEST_BINARY=$folder/localagent go test -vet=off -count=1 -skip Oversized -run "$concurrent|$transcripts" ./golden || status=$?
  ! cat "$folder"/race.* 2>/dev/null && exit "$status"
  exit 1
)
