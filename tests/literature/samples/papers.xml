<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE PubmedArticleSet SYSTEM "pubmed.dtd">
<PubmedArticleSet>
<PubmedArticle>
  <MedlineCitation>
    <PMID Version="1">900002</PMID>
    <Article>
      <Journal><JournalIssue><PubDate><MedlineDate>2021 Jan-Feb</MedlineDate></PubDate></JournalIssue><Title>Invented Metabolism</Title></Journal>
      <ArticleTitle>Insulin resistance in <i>obese</i> mice.</ArticleTitle>
      <Abstract><AbstractText Label="AIM">To follow blood glucose.</AbstractText><AbstractText Label="RESULT">It rose (p &lt; 0.05).</AbstractText></Abstract>
      <AuthorList><Author><LastName>Tanaka</LastName><ForeName>Yui</ForeName><AffiliationInfo><Affiliation>Université Inventée</Affiliation></AffiliationInfo></Author></AuthorList>
    </Article>
    <MeshHeadingList><MeshHeading><DescriptorName>Mice, Obese</DescriptorName></MeshHeading></MeshHeadingList>
  </MedlineCitation>
  <PubmedData>
    <ArticleIdList><ArticleId IdType="doi">10.5555/insulin.2</ArticleId></ArticleIdList>
    <ReferenceList><Reference><Citation>Müller 2019</Citation><ArticleIdList><ArticleId IdType="doi">10.5555/FIN.1</ArticleId></ArticleIdList></Reference></ReferenceList>
  </PubmedData>
</PubmedArticle>
</PubmedArticleSet>
