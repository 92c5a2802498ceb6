title: "spacy-docrel"
description: >-
  Train, evaluate and package a pipeline that extracts relations from whole documents.
  Change a variable with, for example, `spacy project run train . --vars.corpus docred`.

vars:
  # A file in configs/, without its suffix.
  model: "hin"
  # sample, docred, redocred, docred-official, redocred-official, cdr, semeval, or a name for
  # your own.
  corpus: "sample"
  # A folder with the corpus's files. Without one, they are downloaded.
  data: ""
  # A Hugging Face model's name or folder. Without one, the config's.
  encoder: ""
  # For LSR and A-GCN, a spaCy pipeline's name or folder. Without one, the config's.
  parser: ""
  # "without" leaves out the ner: training is faster, and entities must come from elsewhere.
  ner: "with"
  # A GPU's number, or -1 for the CPU.
  gpu: -1
  # 0 takes the corpus's default.
  epochs: 0
  # The tokenizer's language.
  lang: "en"
  # Changes to the config, such as "training.dropout=0.1 system.seed=1".
  overrides: ""
  # What `evaluate` scores: dev or, where the corpus has one, test.
  split: "dev"
  # The package is called <lang>_<name>.
  name: "docrel"
  version: "0.1.0"

directories: ["corpus", "training", "metrics", "packages"]

workflows:
  all: [train, evaluate, package]

commands:
  - name: convert
    help: "Get the corpus and write it as .spacy files"
    script:
      - >-
        python -m scripts.project convert "${vars.corpus}"
        --data "${vars.data}" --lang ${vars.lang}

  - name: train
    help: "Convert the corpus and train a pipeline on it"
    script:
      - >-
        python -m scripts.project train "${vars.corpus}" "${vars.model}"
        --data "${vars.data}" --lang ${vars.lang} --encoder "${vars.encoder}"
        --parser "${vars.parser}" --ner ${vars.ner} --epochs ${vars.epochs} --gpu ${vars.gpu}
        --overrides "${vars.overrides}"

  - name: evaluate
    help: "Score the trained pipeline on dev or test"
    deps:
      - "training/${vars.corpus}/${vars.model}/model-best"
    script:
      - >-
        python -m spacy_docrel evaluate "corpus/${vars.corpus}/${vars.split}.spacy"
        --model "training/${vars.corpus}/${vars.model}/model-best"
        --train "corpus/${vars.corpus}/train.spacy"
        --json "metrics/${vars.corpus}/${vars.model}-${vars.split}.json" --gpu-id ${vars.gpu}

  - name: package
    help: "Build a wheel of the trained pipeline, under packages/"
    deps:
      - "training/${vars.corpus}/${vars.model}/model-best"
    script:
      - >-
        python -m spacy package "training/${vars.corpus}/${vars.model}/model-best" packages
        --name ${vars.name} --version ${vars.version} --build wheel --force
