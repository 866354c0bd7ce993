site_name: Fieldcraft
site_description: Game bots that use the ground they fight on
strict: true
use_directory_urls: false  # so that the built site also works from a folder
validation: {omitted_files: warn, unrecognized_links: warn, anchors: warn}
hooks: [scripts/reference.py]
watch: [src]

theme:
  name: readthedocs
  highlightjs: false  # it would be fetched from elsewhere
  navigation_depth: 3
extra_css: [manual.css]

markdown_extensions:
  - toc: {toc_depth: 3}
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_options: {warnings: false}  # one line may describe several arguments
            docstring_section_style: list
            extensions: ["scripts/reference.py:SharedLines", "scripts/reference.py:PlainDefaults"]
            filters: ["!^_"]
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_labels: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false

nav:
  - index.md
  - install.md
  - Tutorials:
      - A match against the bots: play.md
      - Guards for a stealth game: guards.md
      - Paths through a building: building.md
      - A team that beats soldier: first-team.md
      - For teachers: for-teachers.md
      - For level designers: for-level-designers.md
      - For researchers: for-researchers.md
  - Levels:
      - levels.md
      - map-formats.md
      - scenes.md
      - level-report.md
  - Moving:
      - navigation.md
      - links.md
      - field.md
      - crowds.md
  - Bots in your game:
      - tactics.md
      - squads.md
      - protocol.md
      - doom.md
  - Matches:
      - game.md
      - arenas.md
      - teams.md
      - python-teams.md
      - replays.md
  - Research:
      - tournaments.md
      - tuning.md
      - learning.md
      - experiments.md
  - Reference:
      - commands.md
      - reference/commands.md
      - reference/json.md
      - reference/settings.md
      - reference/rules.md
      - reference/files.md
  - Python reference:
      - reference/levels.md
      - reference/navigation.md
      - reference/crowds.md
      - reference/tactics.md
      - reference/squads.md
      - reference/matches.md
      - reference/teams.md
      - reference/learning.md
  - About:
      - performance.md
      - architecture.md
