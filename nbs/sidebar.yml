website:
  sidebar:
    contents:
      - text: Home
        href: index.ipynb
      - section: "Course: the problem"
        contents: [00_data.ipynb, 01_columns.ipynb, 02_metrics.ipynb, 03_leakage.ipynb, 04_baseline.ipynb, 05_smote.ipynb]
      - section: "Course: GANs"
        contents: [06_gan.ipynb, 07_wgan.ipynb, 08_wgan_gp.ipynb]
      - section: "Course: steering a GAN"
        contents: [09_cwgan_kmeans.ipynb, 10_cwgan_nonfraud.ipynb, 11_siamese.ipynb, 12_triplet.ipynb, 13_classifier.ipynb]
      - section: "Course: rejection"
        contents: [14_drs.ipynb, 15_mh.ipynb]
      - section: "Course: evaluation"
        contents: [16_fidelity.ipynb, 17_verdicts.ipynb]
      - section: "Course: real tables"
        contents: [18_tables.ipynb, 19_rules.ipynb, 20_teacher.ipynb, 21_distillation.ipynb, 22_speed.ipynb]
      - section: Guides
        contents:
          - guides/own_csv.ipynb
          - guides/choosing.ipynb
          - guides/deploying.ipynb
          - guides/pipeline.ipynb
          - guides/pitfalls.ipynb
          - guides/scaling.ipynb
          - guides/new_variant.ipynb
      - section: Studies
        contents:
          - studies/lift.ipynb
          - studies/fidelity.ipynb
          - studies/verdicts.ipynb
          - studies/speed.ipynb
          - studies/serving.ipynb
          - studies/scale.ipynb
          - studies/elkafhali2022.ipynb
          - studies/pandey2020.ipynb
          - studies/departures.ipynb
      - section: Reference
        contents: [guides/api.ipynb, guides/commands.ipynb]
      - section: Inside the package
        contents:
          - { section: basics, contents: basics/* }
          - { section: tables, contents: tables/** }
          - { section: features, contents: features/* }
          - { section: boosters, contents: boosters/* }
          - { section: game, contents: game/* }
          - { section: sampler, contents: sampler/* }
          - { section: augmented, contents: augmented/* }
          - { section: comparison, contents: comparison/* }
          - { section: reproduction, contents: reproduction/* }
          - { section: cli, contents: cli/* }
