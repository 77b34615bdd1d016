def replay_rows(cells, plan):
    return []
