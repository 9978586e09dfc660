# shellcheck shell=bash
#
# A throwaway PostgreSQL server with this checkout's extension installed.
#
# start_server finds or fetches PostgreSQL, builds a copy of the checkout, and
# points PATH and the PG* variables at the new server.  It sets:
#   pg_config   the installation that the extension was built for
#   build       the copy of the checkout
#   server_log  the server's log
# The server and its files go when the script ends.

set -euo pipefail
umask 022

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# Not under $HOME, which the server cannot read when root runs it as nobody.
cache=${SHARED_CTE_CACHE:-/var/tmp/shared_cte-$EUID}

# shellcheck source=scripts/lib/debian.sh
source "$checkout/scripts/lib/debian.sh"
# shellcheck source=scripts/lib/checks.sh
source "$checkout/scripts/lib/checks.sh"

say() {
	echo "== $*" >&2
}

die() {
	echo "${0##*/}: $*" >&2
	exit 2
}

# Prints the comment at the top of the running script.
usage() {
	sed -n '2,/^$/s/^# \?//p' "$0"
}

# Accepts the arguments of a script whose only one is an optional SERVER.
check_arguments() {
	if [[ ${1:-} == -h || ${1:-} == --help ]]; then
		usage
		exit
	fi
	(($# <= 1)) || die "too many arguments; try --help"
}

# take_lock NAME, until the script ends or closes descriptor 9.
take_lock() {
	exec 9>"$cache/$1.lock"
	flock -n 9 || {
		say "Waiting for another run to finish with $cache/$1"
		flock 9
	}
}

open_cache() {
	mkdir -p "$cache"
	# We run programs from it, and anyone can create a folder in /var/tmp.
	[[ -O $cache && ! -L $cache ]] ||
		die "$cache is not yours; set SHARED_CTE_CACHE to another folder"
	cache=$(cd "$cache" && pwd)
	[[ $cache != *[[:space:]]* ]] || die "make cannot work in \"$cache\", which has a space"
}

can_build_for() {
	[[ -x $1 && -x $("$1" --bindir)/postgres && -f $("$1" --includedir-server)/postgres.h ]]
}

create_conda_postgres() {
	local version=$1 prefix=$cache/conda-$1
	command -v micromamba >/dev/null ||
		die "apt has no PostgreSQL $version here; put micromamba on PATH to take it" \
			"from conda-forge, or pass the path of its pg_config"
	say "Installing PostgreSQL $version from conda-forge into $prefix"
	rm -rf "$prefix"
	micromamba create -q -y -p "$prefix" -c conda-forge \
		"postgresql=$version" gcc_impl_linux-64 sysroot_linux-64=2.17 >&2
	touch "$prefix/complete"
}

# Sets pg_config to the first of the versions that is already on this machine.
find_postgres() {
	local version
	for version; do
		pg_config=/usr/lib/postgresql/$version/bin/pg_config
		if can_build_for "$pg_config"; then
			return
		elif [[ -d $cache/debian-$version ]]; then
			use_unpacked "$cache/debian-$version"
			pg_config=$cache/debian-$version$pg_config
			return
		elif [[ $# == 1 && -f $cache/conda-$version/complete ]]; then
			pg_config=$cache/conda-$version/bin/pg_config
			return
		fi
	done
	return 1
}

# Sets pg_config to one of the versions, fetching it if need be.
provide_postgres() {
	local offered='' version
	find_postgres "$@" && return

	update_package_lists && offered=$(debian_postgres_versions)
	for version; do
		if grep -qx "$version" <<<"$offered"; then
			unpack_postgres "$version" "$cache/debian-$version"
			find_postgres "$version"
			return
		fi
	done
	find_postgres "$1" || create_conda_postgres "$1"
	find_postgres "$1"
}

choose_postgres() {
	case $1 in
		'') provide_postgres 18 17 16 15 ;;
		1[5-8]) provide_postgres "$1" ;;
		*[!0-9]*)
			pg_config=$(command -v -- "$1") || die "there is no pg_config at \"$1\""
			pg_config=$(realpath -s "$pg_config")
			can_build_for "$pg_config" 2>/dev/null ||
				die "\"$1\" is not the pg_config of a PostgreSQL server with its headers"
			;;
		*) die "shared_cte supports PostgreSQL 15 to 18, not $1" ;;
	esac
}

# conda's compiler sees only conda's libraries.
provide_protobuf() {
	local prefix=${pg_config%/bin/pg_config}
	if [[ $prefix != "$cache"/conda-* ]]; then
		provide_debian_protobuf
	elif [[ ! -x $prefix/bin/protoc-gen-c ]]; then
		say "Installing protobuf-c from conda-forge into $prefix"
		micromamba install -q -y -p "$prefix" -c conda-forge protobuf-c >&2
	fi
}

# Sets destdir to the root of an installation that we may add the extension to.
make_private_installation() {
	local option directory
	if [[ $pg_config == "$cache"/conda-* ]]; then
		# conda's programs have their folder built in, so runs take turns in it.
		take_lock "$(basename "${pg_config%/bin/pg_config}")"
		destdir=
		return
	fi

	destdir=$run/postgres
	for option in --bindir --sharedir --pkglibdir; do
		directory=$("$pg_config" "$option")
		mkdir -p "$destdir$directory"
		cp -R "$directory/." "$destdir$directory"
	done
	directory=$("$destdir$("$pg_config" --bindir)/pg_config" --sharedir)
	[[ $directory -ef $destdir$("$pg_config" --sharedir) ]] ||
		die "a copy of the PostgreSQL of $pg_config would still use the original's" \
			"files; pass a version number instead"
}

# make, in a copy of the checkout that holds objects for this server only.
make_in_build() {
	MAKEFLAGS='' make -s --no-print-directory -C "$build" PG_CONFIG="$pg_config" \
		COPT="${COPT:-} $check_flags" "$@"
}

build_extension() {
	say "Building shared_cte for $("$pg_config" --version)${checks:+, with $checks}"
	build=$run/build
	mkdir "$build"
	tar -c -C "$checkout" --mode=a+rX --exclude={.git,.mypy_cache,./dist,results,output_iso} \
		--exclude={'*.[od]','*.so','*.pb-c.*','regression.*'} . | tar -x --no-same-owner -C "$build"
	make_in_build -j "$(nproc)" all test-libraries
	make_in_build install DESTDIR="$destdir"
}

# PostgreSQL refuses to run as root.
as_server_user() (
	cd /
	[[ -z $SHARED_CTE_PRELOAD ]] || set -- env LD_PRELOAD="$SHARED_CTE_PRELOAD" "$@"
	((EUID != 0)) || set -- setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups "$@"
	exec "$@" 9>&-
)

launch_postgres() {
	local home=$run/server
	bindir=$destdir$("$pg_config" --bindir)
	server_log=$home/log
	# Whoever reaches the socket is trusted, so only the owner may enter.
	mkdir -m 700 "$home"
	((EUID != 0)) || chown nobody "$home"
	as_server_user test -w "$home" ||
		die "the user nobody cannot reach $cache; set SHARED_CTE_CACHE to another folder"

	as_server_user "$bindir/initdb" --no-sync -U postgres -A trust -E UTF8 --locale=C \
		-D "$home/data" >/dev/null
	cat >>"$home/data/postgresql.conf" <<-EOF
		listen_addresses = ''
		unix_socket_directories = '$home'
		fsync = off
		autovacuum = off
	EOF
	as_server_user "$bindir/pg_ctl" start -s -w -D "$home/data" -l "$server_log" || {
		cat "$server_log" >&2
		die "the server did not start"
	}
	export PGHOST=$home PGPORT=5432 PGUSER=postgres PGDATABASE=postgres
	# For scripts/cluster.py, which starts more servers.
	export SHARED_CTE_BINDIR=$bindir SHARED_CTE_RUN=$run SHARED_CTE_PG_CONFIG=$pg_config
}

remove_server() {
	[[ ! -f $run/server/data/postmaster.pid ]] ||
		as_server_user "$bindir/pg_ctl" stop -s -m immediate -D "$run/server/data" || true
	rm -rf "$run"
}

# start_server [VERSION | PG_CONFIG]
start_server() {
	local wanted=${1:-${PG_CONFIG:-}}
	# PGSERVICE or PGHOSTADDR would send our clients to somebody's real server.
	unset "${!PG@}"
	export LC_ALL=C PYTHONDONTWRITEBYTECODE=1

	open_cache
	take_lock downloads
	choose_postgres "$wanted"
	provide_build_tools
	provide_protobuf
	exec 9>&-
	prepend_path PATH "$("$pg_config" --bindir)"

	run=$(mktemp -d "$cache/run.XXXXXX")
	trap remove_server EXIT
	trap 'exit 130' INT TERM HUP
	chmod 755 "$run"

	prepare_checks
	make_private_installation
	build_extension
	launch_postgres
}
