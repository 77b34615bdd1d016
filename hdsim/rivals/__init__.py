"""The CNNs that the DOMINO and SMORE papers compare with. Their modules need the `baselines` extra."""

#: Each rival's method name and where its class lives.
RIVALS = {
    "cnn": "hdsim.rivals.cnn:CNN",
    "rsc": "hdsim.rivals.rsc:RSC",
    "andmask": "hdsim.rivals.andmask:ANDMask",
    "tent": "hdsim.rivals.tent:Tent",
    "mdan": "hdsim.rivals.mdan:MDAN",
}
