site_name: Hornbeam
site_dir: build/site
use_directory_urls: false # so that the built pages also open as files
exclude_docs: "*.py\n__pycache__/\n!examples/*.py"
hooks: [docs/hooks.py]
extra_css: [site.css]

theme:
  name: material
  font: false
  palette: {primary: green}
  features: [content.code.copy, navigation.sections, navigation.footer]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            heading_level: 4
            show_root_toc_entry: false
            show_source: false
            show_bases: false
            separate_signature: true
            merge_init_into_class: true
            inherited_members: true
            filters: ["!^_", "!^learner", "!^(answer|encode|predicted|prepare|probabilities|scores)$"]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

validation:
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn

nav:
  - Overview: index.md
  - Tutorials:
      - tutorials/titanic.md
      - tutorials/churn.md
      - tutorials/houses.md
  - Train and predict:
      - tables.md
      - training.md
      - predicting.md
      - numbers.md
      - decisions.md
      - evaluation.md
      - preprocessing.md
      - dask.md
  - Models:
      - boosting.md
      - trees.md
      - logistic.md
  - Explain and deploy:
      - explaining.md
      - report.md
      - model-file.md
      - serving.md
      - export.md
  - Reference:
      - api.md
      - commands.md
      - from-scikit-learn.md
      - from-boosters.md
      - accuracy.md
      - speed.md
  - Project:
      - CHANGELOG.md
      - architecture.md
      - CONTRIBUTING.md
      - examples/README.md
