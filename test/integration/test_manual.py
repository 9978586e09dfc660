"""The manual's examples run, its links lead somewhere, and it leaves nothing out."""

import re
import tempfile
import unittest
from pathlib import Path

from test.integration.cluster import ClusterTest, applied

CHECKOUT = Path(__file__).parents[2]
DOCS = CHECKOUT / "docs"
PAGES = [CHECKOUT / "README.md", *sorted(DOCS.glob("*.md"))]

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
EXAMPLE = re.compile(
    r"^(?:<!-- (?P<remark>needs|applies): (?P<subject>\w+) -->\n)?"
    r"```sql\n(?P<script>.*?)^```\n"
    r"(?:\n```text\n(?P<output>.*?)^```$)?",
    re.DOTALL | re.MULTILINE,
)
# A line for postgresql.conf, which the page's examples count on.
CONFIGURED = re.compile(r"^shared_cte\.\w+ = .*", re.MULTILINE)
LIKE_A_TERMINAL = r"\pset format aligned \pset tuples_only off \pset null ''"


def read(path):
    return path.read_text("utf-8")


def prose(page):
    return BLOCK.sub("", read(page))


def section(page, heading):
    """Up to the next heading of the same rank, or a higher one."""
    rank = heading.count("#")
    return re.split(rf"\n#{{1,{rank}}} ", read(DOCS / page).split(f"{heading}\n")[1])[0]


def first_cells(text):
    """What the first column of the text's tables has as code."""
    cells = re.findall(r"^\| (.*?) \|", text, re.MULTILINE)
    return {code for cell in cells for code in re.findall(r"`(.*?)`", cell)}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}


def visible(lines):
    """Without blank lines, trailing spaces and psql's count of the rows."""
    kept = (line.rstrip() for line in lines)
    return [line for line in kept if line and not re.fullmatch(r"\(\d+ rows?\)", line)]


def sources():
    """Without comments, and with adjacent string literals joined."""
    for path in sorted(CHECKOUT.glob("src/**/*.c")):
        yield re.sub(r'(?s)/\*.*?\*/|"\s*\n\s*"', "", read(path))


def in_sources(pattern):
    return {found for source in sources() for found in re.findall(pattern, source)}


def reason_codes():
    entries = read(CHECKOUT / "src/context/reason_codes.h")
    return re.findall(r'^REASON\((\w+), "(\w+)"', entries, re.MULTILINE)


class Examples(ClusterTest):
    @classmethod
    def setUpClass(cls):
        settings = {
            "shared_preload_libraries": "pg_stat_statements, shared_cte",
            "shared_cte.error_on_invalid_plan": "on",
        }
        cls.cluster = cls.start_cluster(settings)

    def check_example(self, session, example):
        script, subject = example["script"], example["subject"]
        if example["remark"] == "needs" and not self.cluster.run(
            f"SELECT 1 FROM pg_available_extensions WHERE name = '{subject}';"
        ):
            self.skipTest(f"the extension {subject} is not installed")
        self.assertNotIn("...", script)
        self.assertRegex(script, r"(;|\\.*)( *--.*)?\n\Z", "psql would wait for more")

        reply = session.send(f"{LIKE_A_TERMINAL}\n{script}")
        self.assertIsNone(reply.error)
        if example["output"] is not None:
            shown = visible(example["output"].splitlines())
            self.assertEqual("\n".join(visible(reply.rows)), "\n".join(shown))
        if example["remark"] == "applies":
            session.run(r"\pset format unaligned \pset tuples_only on")
            self.assertIn(subject, applied(session, script.split(";\n")[-2]))

    def test_each_runs_and_does_what_the_page_says(self):
        for page in PAGES:
            text, database = read(page), re.sub(r"\W", "_", page.stem.lower())
            examples = list(EXAMPLE.finditer(text))
            self.assertEqual(len(examples), len(re.findall(r"(?i)```sql", text)), page)
            if not examples:
                continue

            self.cluster.run(f"CREATE DATABASE {database};")
            for setting in CONFIGURED.findall(text):
                self.cluster.run(f"ALTER DATABASE {database} SET {setting};")
            session = self.connect(self.cluster, database)
            folder = tempfile.TemporaryDirectory()
            self.addCleanup(folder.cleanup)
            session.run(f"\\cd '{folder.name}'")
            if not any("CREATE EXTENSION shared_cte" in e["script"] for e in examples):
                session.run("CREATE EXTENSION shared_cte;")

            for example in examples:
                line = text.count("\n", 0, example.start()) + 1
                with self.subTest(f"{page.name}:{line}"):
                    self.check_example(session, example)

    def catalog(self, query):
        return self.cluster.run(
            f"BEGIN; CREATE EXTENSION shared_cte; {query}; ROLLBACK;"
        )

    def test_settings_are_listed_with_their_defaults(self):
        listed = re.findall(
            r"^\| `(.*?)` \| (.*?) \|",
            section("reference.md", "## Settings"),
            re.MULTILINE,
        )
        actual = self.catalog(
            "SELECT name, boot_val FROM pg_settings WHERE name ^@ 'shared_cte.'"
        )
        self.assertCountEqual(map("|".join, listed), actual)

    def test_functions_are_listed_with_their_arguments(self):
        actual = self.catalog(
            "SELECT proname || '(' || regexp_replace("
            "  pg_get_function_identity_arguments(oid), '(^|, )OUT .*', '') || ')'"
            " FROM pg_proc WHERE proname ^@ 'shared_cte'"
        )
        cells = first_cells(section("reference.md", "## Functions"))
        self.assertCountEqual([cell for cell in cells if "(" in cell], actual)

    def test_columns_of_results_are_listed(self):
        functions = self.catalog(
            "SELECT proname, array_to_string(proargnames[pronargs + 1:], '|')"
            " FROM pg_proc WHERE proname ^@ 'shared_cte' AND 'o' = ANY (proargmodes)"
        )
        self.assertTrue(functions)
        for name, *columns in (row.split("|") for row in functions):
            listed = first_cells(section("reference.md", f"### {name}"))
            self.assertCountEqual(listed, columns)


class Text(unittest.TestCase):
    def test_links_lead_somewhere(self):
        for page in PAGES:
            for link in re.findall(r"\]\((?!https?:)(.*?)\)", prose(page)):
                with self.subTest(f"{page.name}: {link}"):
                    file, _, anchor = link.partition("#")
                    target = page.parent / file if file else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))

    def test_readme_lists_every_page(self):
        listed = re.findall(r"^\| \[.*?\]\((.*?)\)", read(PAGES[0]), re.MULTILINE)
        self.assertCountEqual([CHECKOUT / page for page in listed], PAGES[1:])

    def test_pages_that_the_code_names_exist(self):
        for path in CHECKOUT.glob("src/**/*.[ch]"):
            for page in re.findall(r"docs/[\w-]+\.md", read(path)):
                self.assertIn(CHECKOUT / page, PAGES, path)

    def test_sql_is_not_hidden_in_a_block_without_a_language(self):
        for page in PAGES:
            for language, text in BLOCK.findall(read(page)):
                if not language:
                    self.assertNotRegex(text, r"^(SELECT|WITH|CREATE|SET) ", page)

    def test_nodes_are_listed(self):
        self.assertEqual(
            first_cells(section("explain.md", "## Nodes")),
            in_sources(r'\.CustomName = "(\w+)"'),
        )

    def test_explain_keys_are_listed(self):
        keys = in_sources(
            r'(?:ExplainProperty\w+|ExplainOpenGroup|explain_\w+)\(\s*"(.*?)"'
        )
        strategies = in_sources(r'\[STRATEGY_\w+\] = "(\w+)"')
        keys |= {f"Rows Joined by {strategy}" for strategy in strategies}
        text = section("explain.md", "## Keys")
        self.assertEqual({key for key in keys if f"`{key}`" not in text}, set())
        self.assertEqual(first_cells(text) - keys, set())

    def test_validator_rules_are_listed(self):
        self.assertEqual(
            first_cells(section("development.md", "## The validator")),
            in_sources(r'\[VIOLATION_\w+\] =\s*\{"(.*?)"'),
        )

    def test_reason_codes_are_listed(self):
        self.assertEqual(
            first_cells(section("explain.md", "## Why was it not used?")),
            {code for _, code in reason_codes()},
        )

    def test_reason_codes_are_named_after_their_symbols_and_are_used(self):
        self.assertEqual(
            {f"REASON_{code.upper()}" for _, code in reason_codes()},
            in_sources(r"\bREASON_\w+"),
        )
        for symbol, code in reason_codes():
            self.assertEqual(symbol, f"REASON_{code.upper()}")
