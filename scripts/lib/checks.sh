# shellcheck shell=bash
#
# Builds that check themselves as they run, for a server that was built without checks.

checks=

# Returns false unless the option is --assert or --sanitize.
take_check_option() {
	[[ $1 == --assert || $1 == --sanitize ]] && checks=$1
}

# Sets check_flags, for the compiler, and what the server needs in its environment.
# shellcheck disable=SC2034,SC2154 # these variables are shared with server.sh
prepare_checks() {
	check_flags=
	export SHARED_CTE_PRELOAD=
	[[ -n $checks ]] || return 0

	# Every server has the function that Assert calls.  In the headers that we include, this
	# changes only the end of MemoryContextMethods, which we never touch.  It also declares
	# a few functions that the server lacks, and calling one of those would fail at LOAD.
	check_flags=-DUSE_ASSERT_CHECKING
	[[ $checks == --sanitize ]] || return 0

	check_flags+=' -O1 -fno-omit-frame-pointer -fsanitize=address,undefined'
	check_flags+=' -fno-sanitize-recover=all'
	local cc runtime
	cc=$("$pg_config" --cc)
	runtime=$($cc -print-file-name=libasan.so)
	[[ -f $runtime ]] || die "--sanitize needs gcc's libasan"
	# This library only starts the runtime before any other is initialized.  Otherwise that
	# happens within p11-kit's call of newlocale(), and Debian's server hangs in setlocale().
	$cc -shared -fPIC -fsanitize=address -Wl,-z,initfirst -o "$run/first.so" -x c - <<<'int unused;'
	SHARED_CTE_PRELOAD=$runtime:$run/first.so

	# PostgreSQL leaves its memory to exit(), and measures the stack's depth by the address
	# of a local variable, which must therefore not be moved to the heap.
	export ASAN_OPTIONS=detect_leaks=0:detect_stack_use_after_return=0:abort_on_error=1
	export UBSAN_OPTIONS=print_stacktrace=1:abort_on_error=1
}

# Prints what the checks found in any server, and fails if they found anything.  A test need
# not notice: the process may have been ending, or may have been meant to fail.
# shellcheck disable=SC2154 # server.sh sets these variables
no_check_failed() {
	local logs=("$server_log")
	[[ ! -f $run/clusters.log ]] || logs+=("$run/clusters.log")
	! grep -ah -m 5 -A 20 -E '^TRAP: |ERROR: AddressSanitizer|:[0-9]+: runtime error: ' "${logs[@]}" >&2
}
