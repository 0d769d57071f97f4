file: datasets/gbsg2.csv
title: German Breast Cancer Study Group 2
credit: Schumacher et al., J Clin Oncol 12:2086 (1994); Sauerbrei and Royston, J R Stat Soc A 162:71 (1999)
licence: From lifelines (MIT); also published in the R package TH.data, under that package's licence
layout:
  description: Women with node-positive breast cancer, followed until it came back or they died.
  words: [gbsg, gbsg-2, breast cancer, German breast cancer]
  tables:
    - name: gbsg2
      row: patient
      row_words: [woman, women, female, person, people, participant, subject, case]
      key: row_id
      columns:
        - {name: row_id, type: integer, category: true, title: row number, description: Position in the file. The study's own ids are not published.}
        - name: horth
          type: text
          title: hormone therapy
          description: Whether she was given hormonal treatment (tamoxifen).
          words: [hormonal therapy, hormone treatment, hormonal treatment, tamoxifen]
        - name: age
          type: integer
          units: [years, years old, years of age]
          implied: true
          above: [older]
          below: [younger]
          highest: [oldest]
          lowest: [youngest]
        - name: menostat
          type: text
          title: menopausal status
          words: [menopause status]
          values:
            - {value: Pre, label: premenopausal, words: [pre-menopausal, pre menopausal, before menopause]}
            - {value: Post, label: postmenopausal, words: [post-menopausal, post menopausal, after menopause]}
        - {name: tsize, type: integer, title: tumour size, words: [tumor size, size, tumour, tumor], units: [mm, millimetres, millimeters]}
        - name: tgrade
          type: text
          title: tumour grade
          description: From I, the best differentiated, to III.
          words: [tumor grade, grade, tumour, tumor]
          values:
            - {value: I, words: ["1"]}
            - {value: II, words: ["2"]}
            - {value: III, words: ["3"]}
        - name: pnodes
          type: integer
          title: positive nodes
          description: How many lymph nodes held cancer.
          words: [positive lymph nodes, lymph nodes, nodes, node count]
        - {name: progrec, type: integer, title: progesterone receptor, words: [progesterone receptor level], units: [fmol]}
        - name: estrec
          type: integer
          title: oestrogen receptor
          words: [estrogen receptor, estrogen receptor level, oestrogen receptor level]
          units: [fmol]
        - name: time
          type: integer
          title: follow-up time
          description: Days until recurrence or death, or until she was last seen free of both.
          words: [follow-up, follow up, follow up time]
          units: [days]
          censored_by: cens
        - name: cens
          event_values: [1]
          type: integer
          title: event status
          description: Despite the name, 1 means that the event was seen. The file does not tell recurrence from death.
          words: [censoring, censoring status, censoring indicator]
          values:
            - {value: 0, label: censored, words: [event-free, recurrence-free]}
            - {value: 1, label: recurrence or death, words: [event], near: [recurrence, recurred, relapse, died, death]}
