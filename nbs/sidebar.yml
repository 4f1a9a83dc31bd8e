website:
  sidebar:
    contents:
      - text: Home
        href: index.ipynb
      - section: The problem
        contents: [05_datasets.ipynb, 31_metrics.ipynb, 32_splits.ipynb, guides/pitfalls.ipynb]
      - section: GANs
        contents: [15_gan.ipynb, 16_wgan_gp.ipynb, 11_generator.ipynb]
      - section: Conditioning
        contents: [17_cwgan_kmeans.ipynb, 18_cwgan_nonfraud.ipynb]
      - section: Auxiliary losses
        contents: [19_siamese.ipynb, 20_triplet.ipynb, 21_classifier.ipynb]
      - section: Sampling
        contents: [22_rejection.ipynb, 26_sampler.ipynb, 25_options.ipynb]
      - section: Evaluation
        contents:
          [35_faithfulness.ipynb, 34_boosters.ipynb, 30_thresholds.ipynb, 36_intervals.ipynb, 56_compare.ipynb, 57_counts.ipynb]
      - section: Beating a strong booster
        contents: [40_teacher.ipynb, 41_lessons.ipynb, 42_search.ipynb, 43_augmented.ipynb, studies/lift.ipynb]
      - section: The two papers
        contents: [60_papers.ipynb, studies/elkafhali2022.ipynb, studies/pandey2020.ipynb]
      - studies/benchmarks.ipynb
      - section: Guides
        contents:
          - guides/own_csv.ipynb
          - guides/pipeline.ipynb
          - guides/choosing.ipynb
          - guides/deploying.ipynb
          - guides/scaling.ipynb
          - guides/new_variant.ipynb
      - section: Reference
        contents: [guides/api.ipynb, 62_cli.ipynb, 23_storage.ipynb]
      - section: "Inside: tables"
        contents:
          - 03_spelling.ipynb
          - 04_files.ipynb
          - 06_containers.ipynb
          - 07_columns.ipynb
          - 08_encoding.ipynb
          - 27_augmenting.ipynb
          - 33_features.ipynb
      - section: "Inside: training"
        contents: [10_networks.ipynb, 12_game.ipynb, 13_training.ipynb, 14_synthesizer.ipynb, 24_class_model.ipynb]
      - section: "Inside: comparing"
        contents:
          - 50_methods.ipynb
          - 51_cells.ipynb
          - 52_scheduling.ipynb
          - 53_results.ipynb
          - 54_plots.ipynb
          - 55_report.ipynb
          - 61_reproduction.ipynb
      - section: "Inside: basics"
        contents: [00_checks.ipynb, 01_runtime.ipynb, 02_style.ipynb, 09_drawings.ipynb, 99_public.ipynb]
