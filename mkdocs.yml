site_name: kerasmt
theme: readthedocs
nav:
  - index.md
  - Getting started:
      - tutorial.md
      - troubleshooting.md
  - Translating:
      - translating.md
      - prose.md
      - documents.md
      - serving.md
      - runtime.md
  - Training:
      - corpora.md
      - training.md
      - own-language.md
      - localising.md
      - keras.md
      - shipping.md
      - scaling.md
  - Studying:
      - models.md
      - inside.md
      - language-models.md
      - baselines.md
      - rescoring.md
      - beyond-translation.md
      - extending.md
  - Figures:
      - results.md
      - general.md
      - performance.md
  - Reference:
      - commands.md
      - api.md
      - limits.md
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            docstring_options: { warnings: false }
