# `dvc repro` trains again whenever the data, the configs or params.yaml have changed.
stages:
  train:
    cmd: >-
      minerisk train data=${table} imputer=${imputer} features=${features} optimizer=${optimizer}
      model=${model} eval.repeats=${repeats} seed=${seed} output=results/train
    deps:
      - conf
      - data
    metrics:
      - results/train/headline.json: {cache: false}

plots:
  - Importance of each indicator:
      template: bar_horizontal_sorted
      x: importance
      y: {results/train/headline.json: indicator}
