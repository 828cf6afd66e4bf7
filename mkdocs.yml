site_name: echogate
site_description: Echo state networks and gated residual networks, for Python and C++
site_dir: build/site
use_directory_urls: false  # so that the site also works from a folder, with no server
strict: true
validation: { omitted_files: warn, absolute_links: warn, unrecognized_links: warn, anchors: warn }
hooks: [docs/site/hooks.py]
exclude_docs: |
  site/*.py
  __pycache__/
  requirements.txt
watch: [python, examples]

nav:
  - Start:
      - What it is: index.md
      - install.md
      - migrating.md
  - Tutorials:
      - tutorials/chaos.md
      - tutorials/plant.md
      - tutorials/anomalies.md
      - tutorials/field.md
      - tutorials/sequences.md
      - tutorials/forecast.md
      - tutorials/table.md
      - tutorials/device.md
  - Guide:
      - Echo state networks:
          - The ESN class: esn.md
          - drivers.md
          - readouts.md
          - tuning.md
          - The guard and novelty: guard.md
          - search.md
          - plants.md
          - dynamics.md
      - Other models:
          - classification.md
          - forecasting.md
          - tables.md
          - grn.md
      - Running elsewhere:
          - pytorch.md
          - distributed.md
          - cpp.md
          - devices.md
  - API:  # hooks.py adds a page for each public module
      - Overview: api.md
  - Benchmarks: benchmarks.md
  - Internals:
      - architecture.md
      - model-file.md
      - Changelog: source/CHANGELOG.md

theme:
  name: material
  font: false  # the site loads nothing from elsewhere
  icon: { logo: material/waveform }
  palette: { primary: blue grey, accent: deep orange }
  features: [content.code.copy, navigation.footer, navigation.sections, navigation.tabs, toc.follow]
extra_css: [site/style.css]

markdown_extensions:
  - tables
  - toc: { permalink: true }
  - pymdownx.arithmatex: { generic: true }
  - pymdownx.highlight
  - pymdownx.superfences:
      custom_fences:
        - name: math
          class: arithmatex
          format: !!python/object/apply:pymdownx.arithmatex.arithmatex_fenced_format { kwds: { mode: generic } }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            allow_inspection: false  # it reads the source, so echogate need not be built
            docstring_style: numpy
            docstring_options: { warn_missing_types: false }
            docstring_section_style: list
            extensions: [docs/site/docstrings.py]
            filters: public
            group_by_category: false
            inherited_members: true
            line_length: 84
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_toc_entry: false
            show_signature_annotations: true
            show_source: false
            show_symbol_type_heading: true
