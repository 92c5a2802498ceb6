title: "spacy-docrel"
description: >-
  Train, evaluate and package a pipeline that extracts relations from whole documents.
  Change a variable with, for example, `spacy project run train . --vars.corpus docred`.

vars:
  # A file in configs/, without its suffix.
  model: "hin"
  # sample, docred, redocred, docred-both, docred-official, redocred-official, cdr, semeval, or
  # a name for your own.
  corpus: "sample"
  # A folder with the corpus's files. Without one, they are downloaded.
  data: ""
  # A Hugging Face model's name or folder. Without one, the config's.
  encoder: ""
  # For LSR and A-GCN, a spaCy pipeline's name or folder. Without one, the config's.
  parser: ""
  # "without" leaves out the ner: training is faster, and entities must come from elsewhere.
  ner: "with"
  # A trained pipeline to fine-tune: "starter", or a folder or package.
  base: ""
  # A JSON file with the labels' argument types, symmetry, inverses and names.
  schema: ""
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
  starter: [starter-entities, starter-teacher, starter-relabel, starter-student, starter-assemble]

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
        --base "${vars.base}" --schema "${vars.schema}" --overrides "${vars.overrides}"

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

  - name: starter-entities
    help: "Train the starter's entity finder"
    outputs: ["training/starter/entities", "corpus/docred-both"]
    script:
      - >-
        python -m scripts.project train docred-both reasoner --ner only --epochs 3
        --data "${vars.data}" --gpu ${vars.gpu} --output training/starter/entities

  - name: starter-teacher
    help: "Train a large model on DocRED, and then on completely labelled documents"
    outputs: ["training/starter/teacher"]
    script:
      - >-
        python -m scripts.project train docred reasoner --ner without --epochs 3
        --encoder FacebookAI/roberta-base
        --data "${vars.data}" --gpu ${vars.gpu} --output training/starter/teacher-docred
      - >-
        python -m scripts.project train redocred reasoner --ner without --epochs 4
        --encoder FacebookAI/roberta-base --base training/starter/teacher-docred/model-best
        --data "${vars.data}" --gpu ${vars.gpu} --output training/starter/teacher

  - name: starter-relabel
    help: "Let the teacher fill in the facts that DocRED lacks"
    deps: ["training/starter/teacher", "corpus/docred-both"]
    outputs: ["corpus/teacher-labels"]
    script:
      - >-
        python -m spacy_docrel relabel corpus/docred-both/train.spacy --threshold 0.02
        --model training/starter/teacher/model-best --gpu-id ${vars.gpu}
        -o corpus/teacher-labels/train.spacy
      - >-
        python -m spacy_docrel convert corpus/docred-both/dev.spacy
        -o corpus/teacher-labels/dev.spacy

  - name: starter-student
    help: "Train the small model on DocRED, and then on the teacher's labels"
    deps: ["corpus/teacher-labels"]
    outputs: ["training/starter/student"]
    script:
      - >-
        python -m scripts.project train docred reasoner --ner without
        --data "${vars.data}" --gpu ${vars.gpu} --output training/starter/student-docred
      - >-
        python -m scripts.project train relabelled reasoner --ner without --epochs 7
        --base training/starter/student-docred/model-best
        --overrides "components.docrel.loss.@losses=docrel.BinaryCrossEntropy.v1
        components.docrel.loss.soft_labels=true training.batcher.joined_share=0.25"
        --data corpus/teacher-labels --gpu ${vars.gpu} --output training/starter/student

  - name: starter-assemble
    help: "Join the entity finder and the student, and put them in the package"
    deps: ["training/starter/entities", "training/starter/student"]
    script:
      - >-
        python -m scripts.starter training/starter/entities/model-best
        training/starter/student/model-best corpus/docred-both/dev.spacy spacy_docrel/starter
