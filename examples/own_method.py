"""A method of your own: OnlineHD with a falling learning rate, which redraws what the domains disagree on."""

from hdsim import HDClassifier, evaluate, load_data, load_model, register_method, run_campaign


@register_method
class Annealed(HDClassifier):
    method = "annealed"
    # Annotated attributes are parameters, beside encoder, dim, bits and the others that every method has.
    epochs: int = 12
    learning_rate: float = 0.02

    def schedule(self, trainer):
        trainer.start(trainer.dims, generation=0)
        for epoch in range(self.epochs):
            trainer.sweep(self.learning_rate * (1 - epoch / self.epochs))
            if epoch < self.epochs // 2:
                trainer.start(trainer.engine.rank("disagreement", self.dim // 8), generation=epoch + 1)
        trainer.deploy()


if __name__ == "__main__":
    data, model = load_data("watch"), Annealed(dim=256)
    print(f"accuracy on people left out: {evaluate(model, data).accuracy:.1%}")

    campaign = run_campaign(model, data, holdout=5, bits=[1, 8], rates=[0.05], memory=["class"], trials=20)
    for row in campaign.rows:
        print(f"{row.bits}-bit classes with 5% of their bits flipped: {row.accuracy:.1%}")

    model.fit(data).save("annealed.hdsim")
    loaded = load_model("annealed.hdsim")
    print(f"loaded {loaded!r}; same scores: {(loaded.scores(data) == model.scores(data)).all()}")
