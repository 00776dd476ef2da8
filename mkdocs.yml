site_name: kerasmt
theme: readthedocs
nav:
  - index.md
  - corpora.md
  - training.md
  - own-language.md
  - keras.md
  - translating.md
  - prose.md
  - documents.md
  - shipping.md
  - runtime.md
  - serving.md
  - localising.md
  - models.md
  - language-models.md
  - baselines.md
  - rescoring.md
  - scaling.md
  - beyond-translation.md
  - extending.md
  - limits.md
  - results.md
  - general.md
  - performance.md
  - api.md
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
