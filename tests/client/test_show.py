"""On generated pages, `skill show` and `skill list` say what the real client sends."""

import json
import os
import random

from support import ClientTest

SEED = int(os.environ.get("SEED", "1"))
PIECES = ["$0", "$1", "$2", "$7", "$01", "$ARGUMENTS", "$ARGUMENTS[1]", "$ARGUMENTS[9]", "$place", "$places", "$what",
          "\\$1", "\\\\$0", "\\$place", "\\$x", "${1}", "$1.00", "$1,200", "$1,20", "$1,2000", "$0.", "$1x", "$$",
          "${CLAUDE_SKILL_DIR}", "${CLAUDE_PROJECT_DIR}", "$CLAUDE_SKILL_DIR", "整理", "text", "`code`", "\n", "\r\n",
          "<!-- note -->", "---", "[0]", "awk '{print $1}'", "gawk -F: '{ print $0, $1 }'", "awk '$1>2 {print $0}'",
          "awk '{print $1 $0}'", "awk '{print $1;}'", "awk '{print $1,$NF}'"]
ARGUMENTS = ["a", "two words", "$1", "中文", "it's", "", "*.rs", "!x", "a\\b"]


class Show(ClientTest):
    def test_the_text_is_what_the_client_sends(self):
        chance, runs = random.Random(SEED), []
        for number in range(40):
            body = "".join(chance.choice(PIECES) + chance.choice(["", " "]) for _ in range(12))
            head = chance.choice(["Plain ", "\ufeffMarked ", "---\narguments: [place, what]\n---\n\n",
                                  "\ufeff---\r\ndescription: d\r\n---\r\n  "])
            self.write(chance.choice([".claude/commands/p{}.md", ".claude/skills/p{}/SKILL.md"]).format(number),
                       f"{head}x{body}")
            runs.append((f"p{number}", chance.sample(ARGUMENTS, chance.randint(0, 3))))
        typed = [" ".join([f"/{name}", *(f'"{it}"' if " " in it or not it else it for it in words)])
                 for name, words in runs]
        for (name, words), sent in zip(runs, self.probe(*typed)["prompts"], strict=True):
            with self.subTest(sent["prompt"]):
                shown = json.loads(self.skill("show", "--format", "json", name, "--", *words).stdout)
                self.assertEqual(shown["text"], sent["expanded"])
        self.assert_client_agrees()

    def test_the_listing_is_what_the_client_sends(self):
        chance, names = random.Random(SEED), []
        for number in range(45):
            name = chance.choice(["a-", "B", "a_", "整"]) + str(number)
            keys = ["description: " + chance.choice(["word ", "字"]) * chance.choice([3, 20, 90, 400]) + "end"]
            keys += chance.sample(["when_to_use: |\n  Now\n  and then", "disable-model-invocation: true", "paths: src",
                                   f"name: alias{number}", "model: haiku", "user-invocable: false"], 2)
            self.write(chance.choice([".claude/commands/{}.md", ".claude/skills/{}/SKILL.md"]).format(name),
                       "---\n{}\n---\nBody".format("\n".join(keys)), chance.choice([self.home, self.project]))
            names.append(name)
        for settings in [{"skillListingBudgetFraction": 0.004}, {"model": "claude-sonnet-4-5"},
                         {"skillListingMaxDescChars": 90, "env": {"SLASH_COMMAND_TOOL_CHAR_BUDGET": "3000"},
                          "skillOverrides": {names[0]: "name-only", names[1]: "off", "loop": "off"}}]:
            with self.subTest(settings):
                self.write(".claude/settings.json", json.dumps(settings))
                theirs = [line for line in self.probe("hi")["listing"].split("\n")
                          if line[2:].split(":")[0].split(" ")[0] in names]
                ours = [json.loads(self.skill("show", name, "--format", "json").stdout)["listing"] for name in names]
                self.assertCountEqual(filter(None, ours), theirs)
                self.assertTrue(any(": " in it for it in theirs) and not all(": " in it for it in theirs))
                self.assert_client_agrees()

    def test_a_plugins_listing_is_what_claude_code_sends(self):
        chance = random.Random(SEED)
        for plugin in "kit", "other-kit":
            listed = [f"./own/p{number}" for number in range(12)]
            for number in range(12):
                words = chance.choices(["word", "字", " ", "\n", "\n  ", "\t", "\u200d", "\ufe0f", "<", "《", "»", "‹"], k=12)
                keys = ["description: " + json.dumps(f"Start{''.join(words)}end")]
                keys += chance.sample([chance.choice([f"name: p{number}", f"name: alias{number}", "name: Two Words"]),
                                       "when_to_use: Now", "disable-model-invocation: true", "user-invocable: false",
                                       "argument-hint: x"], 2)
                layout = chance.choice(["commands/p{}.md", "commands/sub/p{}.md", "skills/p{}/SKILL.md", "own/p{}/SKILL.md"])
                self.write(f"{plugin}/{layout.format(chance.randrange(12))}", "---\n{}\n---\nBody $0".format("\n".join(keys)))
            skills = [path for path in listed if (self.project / plugin / path).exists()]
            self.write(f"{plugin}/.claude-plugin/plugin.json", json.dumps({"name": plugin, "skills": skills}))
        self.assert_client_agrees()
