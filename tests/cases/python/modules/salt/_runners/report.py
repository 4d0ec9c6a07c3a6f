import salt.runner


def both(word):
    client = salt.runner.RunnerClient(__opts__)
    return repr([__salt__["words.listed"](word, "007", "a=b # c"), client.cmd("words.twice", ["z"], print_event=False)])
