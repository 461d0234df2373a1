site_name: finestep
theme: readthedocs
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
not_in_nav: results/
hooks:
  - .ci/named_blocks.py
nav:
  - Home: index.md
  - Glossary: glossary.md
  - Tutorials:
      - Mend a mosaik world: tutorial-world.md
      - What an hourly grid study misses: tutorial-grid.md
      - A meter's export: tutorial-meter.md
  - Library:
      - methods.md
      - api.md
      - resample.md
      - gaps.md
      - unet.md
      - reference.md
  - Files and worlds:
      - files.md
      - formats.md
      - mosaik.md
      - audit.md
  - Grids and control:
      - grid.md
      - scenario.md
      - controller.md
      - study.md
  - Evidence:
      - results.md
      - study-results.md
      - speed.md
      - papers.md
      - unet-results.md
      - gaps-results.md
      - model.md
      - data.md
  - architecture.md
