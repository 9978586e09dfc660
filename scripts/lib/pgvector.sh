# shellcheck shell=bash
#
# pgvector, for the tests.  server.sh must have started its server.

# Adds conda-forge's build to the private installation, unless that has pgvector.
# shellcheck disable=SC2154 # server.sh sets these variables
provide_pgvector() (
	local major prefix extensions
	extensions=$destdir$("$pg_config" --sharedir)/extension
	[[ ! -f $extensions/vector.control ]] || return 0
	command -v micromamba >/dev/null || return

	major=$("$pg_config" --version | sed -E 's/^PostgreSQL ([0-9]+).*/\1/')
	prefix=$cache/pgvector-$major
	take_lock "pgvector-$major"
	if [[ ! -f $prefix/complete ]]; then
		say "Installing pgvector from conda-forge into $prefix"
		rm -rf "$prefix"
		# Only its libpq tells which server a build is for.
		micromamba create -q -y --no-deps -p "$prefix" -c conda-forge \
			pgvector "libpq=$major" >&2 || return
		touch "$prefix/complete"
	fi
	cp "$prefix/lib/vector.so" "$destdir$("$pg_config" --pkglibdir)" &&
		cp "$prefix"/share/extension/vector{--*.sql,.control} "$extensions"
)
