//! The tools that write commands and skills, and how to recognise their files.

/// A tool that writes its files again at each update.
#[derive(Debug)]
pub struct Owner {
    pub name: &'static str,
    /// One of them is enough.
    pub signs: &'static [Sign],
    /// The tool's own way to get skills. It completes "for skills, ".
    pub way_to_skills: Option<&'static str>,
    /// Its own package's names. In that repository, the files are the source.
    pub packages: &'static [&'static str],
}

/// Paths start from the project or the home folder. A file's name starts from `commands`, `prompts` or `skills`.
#[derive(Debug)]
pub enum Sign {
    /// The name has one of the prefixes, one of the paths `beside` exists, and the text has one of the `words`. An empty list
    /// asks for nothing.
    Named {
        prefixes: &'static [&'static str],
        beside: &'static [&'static str],
        words: &'static [&'static str],
    },
    /// The name has this prefix, and the file is in the personal scope.
    Personal { prefix: &'static str },
    /// A JSON or YAML file lists it. A path that ends in `/` stands for the files in that folder.
    Listed { records: &'static [&'static str], key: RecordKey },
    /// It is generated from the file or folder of the same name in this folder.
    Twin { commands: Option<&'static str>, skills: &'static str },
    /// BMAD v4 copies `.bmad-PACK/agents/NAME.md` to `BMad/agents/NAME.md`.
    BmadTwin,
    /// Its frontmatter has this key under `metadata`, whose value says where it came from.
    Metadata { key: &'static str },
    /// Its body opens with a comment that says that it is generated.
    OpeningComment,
}

/// How a record refers to a file.
#[derive(Debug)]
pub enum RecordKey {
    Path,
    /// By the skill's folder name, or by its `name:`.
    SkillName,
}

const fn named(prefixes: &'static [&'static str], beside: &'static [&'static str]) -> Sign {
    Sign::Named { prefixes, beside, words: &[] }
}

const fn listed(records: &'static [&'static str]) -> Sign {
    Sign::Listed { records, key: RecordKey::Path }
}

/// The tools' own folders. A program in one of them uses that tool's files, and none of the user's.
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
            "move each source to `.rulesync/skills/NAME/SKILL.md`, then run `rulesync generate`",
        ),
        packages: &[],
    },
    Owner {
        name: "apm",
        signs: &[listed(&["apm.lock.yaml", "apm.lock", ".apm/apm.lock.yaml", ".apm/apm.lock"])],
        way_to_skills: Some("run `apm install`, if the package has any"),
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
        way_to_skills: Some("change what it generates"),
        packages: &[],
    },
];
