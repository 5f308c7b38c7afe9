//! The tools that write commands and skills, and how to recognise their files.

/// A tool that rewrites its commands and skills at each update.
#[derive(Debug)]
pub struct Owner {
    pub name: &'static str,
    /// The ways to recognise the tool's files. One matching sign is enough.
    pub signs: &'static [Sign],
    /// How to make this tool generate skills instead of commands. Messages print this text after
    /// "for skills, ".
    pub way_to_skills: Option<&'static str>,
    /// The tool's names on npm or PyPI. A project with one of these package names is the tool's own
    /// repository. The commands there are the originals and not installed copies, so they may be
    /// edited.
    pub packages: &'static [&'static str],
}

/// A way to recognise a tool's file. Paths are relative to the project's root or the home folder. A
/// file's "name" is its path relative to `commands`, `prompts` or `skills`.
#[derive(Debug)]
pub enum Sign {
    /// The file's name starts with one of `prefixes`, one of the paths in `beside` exists, and the
    /// file's text contains one of `words`. If `words` is empty, the text is not checked.
    Named {
        prefixes: &'static [&'static str],
        beside: &'static [&'static str],
        words: &'static [&'static str],
    },
    /// The file's name starts with `prefix`, and the file is in the personal scope.
    Personal { prefix: &'static str },
    /// One of the JSON or YAML lock files in `records` lists the file. A path that ends in `/`
    /// means every lock file in that folder.
    Listed { records: &'static [&'static str], key: RecordKey },
    /// The tool generates the file from a source of the same name in its own `commands` or `skills`
    /// folder.
    Twin { commands: Option<&'static str>, skills: &'static str },
    /// BMAD v4 copies `.bmad-PACK/agents/NAME.md` to `BMad/agents/NAME.md`.
    BmadTwin,
    /// The skill's frontmatter has `key` under `metadata`. The value is the skill's install source.
    Metadata { key: &'static str },
    /// The file's body starts with an HTML comment which says that the file is generated.
    OpeningComment,
}

/// How a lock file identifies the files that it lists.
#[derive(Debug)]
pub enum RecordKey {
    Path,
    /// The lock file lists the skill's folder name or its `name:`.
    SkillName,
}

const fn named(prefixes: &'static [&'static str], beside: &'static [&'static str]) -> Sign {
    Sign::Named { prefixes, beside, words: &[] }
}

const fn listed(records: &'static [&'static str]) -> Sign {
    Sign::Listed { records, key: RecordKey::Path }
}

/// The tools' own folders. A script in one of these folders is assumed to refer only to that tool's
/// files, and not to the user's commands.
pub const TOOL_FOLDERS: [&str; 10] = [
    ".specify",
    "_bmad",
    ".bmad",
    ".taskmaster",
    ".claude-flow",
    ".trellis",
    ".kiro/settings",
    "apm_modules",
    ".claude/get-shit-done",
    ".claude/gsd",
];

pub static OWNERS: [Owner; 18] = [
    Owner {
        name: "spec-kit",
        signs: &[
            named(&["speckit.", "speckit-"], &[".specify"]),
            listed(&[".specify/integrations/"]),
        ],
        way_to_skills: Some("run `specify init --here --force --integration claude`"),
        packages: &["specify-cli"],
    },
    Owner {
        name: "Spec-Kit Plus",
        signs: &[named(&["sp."], &[".specify"])],
        way_to_skills: None,
        packages: &["specifyplus"],
    },
    Owner {
        name: "OpenSpec",
        signs: &[
            named(&["opsx/", "opsx-"], &["openspec"]),
            Sign::Named {
                prefixes: &["openspec/", "openspec-"],
                beside: &["openspec"],
                words: &["<!-- OPENSPEC:START -->", "generatedBy"],
            },
        ],
        way_to_skills: Some("run `openspec config set delivery skills`, then `openspec update`"),
        packages: &["@fission-ai/openspec"],
    },
    Owner {
        name: "BMAD v4",
        signs: &[Sign::BmadTwin],
        way_to_skills: Some("move to version 6, with `npx bmad-method install`"),
        packages: &["bmad-method"],
    },
    Owner {
        name: "BMAD",
        signs: &[named(&["bmad-", "bmad/"], &["_bmad", ".bmad/_cfg", "bmad/_cfg"])],
        way_to_skills: Some("run `npx bmad-method install`"),
        packages: &["bmad-method"],
    },
    Owner {
        name: "Task Master",
        signs: &[named(&["tm/"], &[".taskmaster"])],
        way_to_skills: None,
        packages: &["task-master-ai"],
    },
    Owner {
        name: "claude-flow",
        signs: &[Sign::Named {
            prefixes: &[
                "claude-flow-",
                "analysis/",
                "automation/",
                "github/",
                "hooks/",
                "monitoring/",
                "optimization/",
                "sparc/",
            ],
            beside: &[".claude/commands/claude-flow-help.md"],
            words: &["claude-flow", "ruflo"],
        }],
        way_to_skills: Some("run `claude-flow init skills --all`"),
        packages: &["claude-flow", "ruflo"],
    },
    Owner {
        name: "get-shit-done",
        signs: &[named(&["gsd/", "gsd-"], &[".claude/gsd-file-manifest.json"])],
        way_to_skills: Some("run `npx @opengsd/gsd-core@latest --claude --global`"),
        packages: &["get-shit-done-cc", "@opengsd/gsd-core"],
    },
    Owner {
        name: "Trellis",
        signs: &[listed(&[".trellis/.template-hashes.json"])],
        way_to_skills: None,
        packages: &[],
    },
    Owner {
        name: "cc-sdd",
        signs: &[named(&["kiro/", "kiro-"], &[".kiro/settings"])],
        way_to_skills: Some("run `npx cc-sdd@latest --claude-skills`"),
        packages: &["cc-sdd"],
    },
    Owner {
        name: "SuperClaude",
        signs: &[Sign::Personal { prefix: "sc/" }],
        way_to_skills: Some("run `superclaude install-skill NAME`"),
        packages: &[],
    },
    Owner {
        name: "Agent OS",
        signs: &[named(&["agent-os/"], &["agent-os"])],
        way_to_skills: None,
        packages: &[],
    },
    Owner {
        name: "rulesync",
        signs: &[Sign::Twin { commands: Some(".rulesync/commands"), skills: ".rulesync/skills" }],
        way_to_skills: Some(
            "move each command's source file to `.rulesync/skills/NAME/SKILL.md`, then run \
             `rulesync generate`",
        ),
        packages: &[],
    },
    Owner {
        name: "apm",
        signs: &[listed(&["apm.lock.yaml", "apm.lock", ".apm/apm.lock.yaml", ".apm/apm.lock"])],
        way_to_skills: Some("run `apm install`, if the package has skills"),
        packages: &[],
    },
    Owner {
        name: "ruler",
        signs: &[
            Sign::Listed {
                records: &[".claude/skills/.ruler-managed.json"],
                key: RecordKey::SkillName,
            },
            Sign::Twin { commands: None, skills: ".ruler/skills" },
        ],
        way_to_skills: None,
        packages: &[],
    },
    Owner {
        name: "skills",
        signs: &[Sign::Listed {
            records: &[
                "skills-lock.json",
                ".agents/.skill-lock.json",
                "$XDG_STATE_HOME/skills/.skill-lock.json",
            ],
            key: RecordKey::SkillName,
        }],
        way_to_skills: None,
        packages: &[],
    },
    Owner {
        name: "gh skill",
        signs: &[Sign::Metadata { key: "github-repo" }],
        way_to_skills: None,
        packages: &[],
    },
    Owner {
        name: "a generator",
        signs: &[Sign::OpeningComment],
        way_to_skills: Some("change the generator so that it writes skills"),
        packages: &[],
    },
];
